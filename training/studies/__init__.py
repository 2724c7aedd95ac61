"""The tables of the two papers, for any corpus."""
