"""A whole driver study: participants, their trials, and the comparison of conditions."""
