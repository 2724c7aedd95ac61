"""What a model hears: one interface, and the kinds of feature behind it. See docs/features.md."""
