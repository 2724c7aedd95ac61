"""Everything that knows openSMILE. Here: the columns of a frame of its LLDs."""

F0, LOUDNESS, ENERGY = 0, 6, 8
RASTA, MFCC = slice(10, 36), slice(51, 65)
GAIN_DEPENDENT = (6, 8, 36, 37, 42, 48, 50)  # loudness, energies, flux, slope, harmonicity
