"""Which speech counts: good enough, enough of it, and the right person's. One stage for every command."""
