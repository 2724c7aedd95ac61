"""Bags of audio words: the search for words, their running histogram, and bags as features."""
