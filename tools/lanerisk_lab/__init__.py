"""The traffic lab: drivers that imitate US-101 traffic, and tests of any driver on other roads."""
