"""CLAHE."""

import cv2
import numpy as np
import pytest
from skimage import data

import vkvision as vk
from support import FORMS, SIZES, assert_same_bits, noise_image
from vkvision import reference


@pytest.mark.parametrize(
    ("dtype", "form"), [*(("uint8", form) for form in (*FORMS, ("hwc", 17))), ("uint16", FORMS[1])]
)
def test_it_equals_the_model(rng, guards, dtype, form):
    for size, grid, limit in zip(
        (*SIZES, (70, 1100)),
        (1, 8, (2, 3), 3, (13, 1), (5, 3), 1),
        (2, 0, 1e9, 40, 0.01, 3, 1.1),
        strict=True,
    ):
        image = noise_image(rng, size, dtype, form)
        assert_same_bits(vk.clahe(image, limit, grid), reference.clahe(image, limit, grid))


@pytest.mark.parametrize(("limit", "grid"), [(2, (8, 8)), (0, (4, 7)), (40, (3, 8))])
@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
def test_it_is_near_opencv(rng, dtype, limit, grid):
    for image in (data.camera(), data.coins()):
        image = (
            image if dtype == "uint8" else image * np.uint16(16) + rng.integers(0, 16, image.shape, np.uint16)
        )
        errors = cv2.absdiff(vk.clahe(image, limit, grid), cv2.createCLAHE(limit, grid[::-1]).apply(image))
        assert errors.max() <= 2
        assert (errors <= 1).mean() >= 0.999
