"""The figures that every command reports: pooled, within speakers and by visit, with intervals and rivals."""
