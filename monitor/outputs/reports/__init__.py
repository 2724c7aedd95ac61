"""A review of shifts, for the terminal and as a page."""
