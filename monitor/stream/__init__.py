"""The stages joined up: readings from a stream, and one value for a clip."""
