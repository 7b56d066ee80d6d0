"""Labels and masks, which geometry may copy but not mix."""

import numpy as np
import pytest

import vkvision as vk
from support import assert_same_bits, capabilities, noise
from vkvision import reference

pytestmark = pytest.mark.usefixtures("guards")

MATRIX = [[0.9, 0.3, -4], [-0.3, 0.9, 2], [0.001, 0, 1]]
MAP = np.linspace(-3, 30, 21 * 17, dtype=np.float32).reshape(21, 17)
CALLS = {
    "resize": lambda image, _: (image, {"shape": (31, 18)}),
    "letterbox": lambda image, fill: ([image, image[:9]], {"shape": (20, 20), "border_value": fill}),
    "crop_resize": lambda image, _: (image, {"boxes": [(2.5, -1, 20, 15)], "shape": (9, 30)}),
    "warp_affine": lambda image, fill: (image, {"matrix": MATRIX[:2], "border_value": fill}),
    "warp_perspective": lambda image, fill: (image, {"matrix": MATRIX, "border_value": fill}),
    "remap": lambda image, fill: (image, {"map_x": MAP, "map_y": MAP[::-1], "border_value": fill}),
}


@pytest.mark.parametrize(
    ("dtype", "fill"), [("int32", -1), ("uint32", 2**32 - 1), ("int8", -7), ("bool", True)]
)
@pytest.mark.parametrize("name", CALLS)
def test_they_keep_their_bits_or_are_refused(rng, name, dtype, fill):
    for shape, fast in (((23, 37), True), ((23, 37, 3), False)):
        image = rng.random(shape) < 0.5 if dtype == "bool" else noise(rng, shape, dtype)
        first, options = CALLS[name](image, fill)
        options["interpolation"] = "floor" if fast and name in ("warp_affine", "remap") else "nearest"
        with capabilities(fast_shaders=fast):
            assert_same_bits(getattr(vk, name)(first, **options), getattr(reference, name)(first, **options))
    with pytest.raises(TypeError, match=f"got {dtype}; use interpolation='nearest'"):
        getattr(vk, name)(first, **options | {"interpolation": "bilinear"})
