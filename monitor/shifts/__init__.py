"""What happened over hours of use: sums of a stream, alerts as episodes, and shifts."""
