"""The clock and the array types that every stage shares."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

SAMPLE_RATE = 16_000  # LLDs depend on the rate, so streams are always analysed at this one
FRAME_RATE = 100
FRAME_SAMPLES = SAMPLE_RATE // FRAME_RATE
LLD_COUNT = 65

type Floats = NDArray[np.floating[Any]]
type Ints = NDArray[np.integer[Any]]
type Mask = NDArray[np.bool_]
type Records = NDArray[Any]  # an array with named fields
type Arrays = dict[str, NDArray[Any]]
