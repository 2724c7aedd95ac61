"""Each command and the Python API, timed beside its peer."""
