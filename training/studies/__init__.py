"""The tables of the two papers, and systems side by side, for any corpus."""
