"""Sources of sound, and their conversion to 16 kHz mono."""
