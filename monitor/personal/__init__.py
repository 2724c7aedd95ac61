"""What is known about one user: baseline, voiceprint and check-ins."""
