"""Offline work: corpora in, models and tables out."""
