"""Reading and checking labelled recordings."""
