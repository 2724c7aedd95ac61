"""From samples to frames of speech: level, openSMILE, deltas, gate."""
