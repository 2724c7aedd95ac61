"""From clips to feature matrices: frames, codebooks, bags, functionals, auDeep."""
