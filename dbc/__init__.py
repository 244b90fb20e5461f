"""The DBC files and vehicle profiles that ship with lanerisk."""
