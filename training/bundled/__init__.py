"""Rebuilds what ships with the monitor: the gate, the voice space and the starter."""
