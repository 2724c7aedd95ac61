"""From feature matrices to a calibrated model, with nothing fitted on the split that scores it."""
