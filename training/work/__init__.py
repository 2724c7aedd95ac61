"""How long work behaves: the cache, the workers and their progress."""
