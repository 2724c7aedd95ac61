"""The gauge on a terminal: what it shows, its keys, and the screen that it paints."""
