"""Keys that sort as positive corner strengths do, over a far wider range than float32's, in 31 bits.

A strength goes with the fourth power of the pixels. From 2**-63 to 2**65 its key is its bits as a float32.
Beyond those, three bits of the fraction go to the exponent. shaders/features/corner_response.comp makes keys.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# Between these points, the bits of a float64 are a linear function of the key.
_KEYS = (0, 64 << 23, 192 << 23, 255 << 23)
_BITS = tuple(power + 1023 << 52 for power in (-575, -63, 65, 569))


def strengths_of(keys: NDArray[np.int32]) -> NDArray[Any]:
    """Return the float64 strengths."""
    return np.interp(keys, _KEYS, _BITS).astype(np.int64).view(np.float64)


def least_key_above(strength: float) -> int:
    """Return the first key whose strength is greater than this one."""
    return int(np.interp(np.float64(strength).view(np.int64) >> 29 << 29, _BITS, _KEYS)) + 1
