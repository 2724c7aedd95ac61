"""How each kind of feature is trained. A kind that is not listed in `trainers` is trained by `plain`."""
