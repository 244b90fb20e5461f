"""The one account of what happened in a drive, from which every table and page is made."""
