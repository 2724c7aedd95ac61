"""Trainers of the two small networks that ship with the monitor: the gate and the voiceprint."""
