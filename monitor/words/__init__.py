"""From frames to bags: nearest words and the running histogram."""
