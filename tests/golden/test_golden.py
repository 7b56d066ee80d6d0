"""Arm Compute Library's own outputs, for the shaders and for the models."""

import numpy as np
import pytest

import vkvision as vk
from support import assert_same_bits
from vectors import GOLDEN, all_cases, arrays, buffer_of, compute
from vkvision import reference
from vkvision.frontend.trees import leaves_of

# The vectors that are not ours to pass: (operation, the parameters that pick them out, why).
EXCEPTIONS = [
    (
        "gaussian_pyramid",
        {},
        "ACL keeps the odd pixels of an even side; we keep the even ones, as OpenCV does",
    ),
    ("laplacian_pyramid", {}, "ACL's levels are not differences from the next level, and lose the image"),
    ("laplacian_reconstruct", {}, "it takes ACL's own pyramid"),
    ("scale", {"interpolation": "area"}, "ACL's box is wider than a pixel, and its mean is not the area's"),
    ("scale", {"sampling": "top_left"}, "resize aligns centres"),
    ("scale", {"border": "constant"}, "resize replicates, so that no edge is tinted"),
    ("phase", {"type": "unsigned"}, "there is no phase in degrees"),
    ("depth_convert", {"policy": "wrap", "out_dtype": "uint8"}, "convert saturates"),
    ("depth_convert", {"out_dtype": "uint32"}, "uint32 is not an image type"),
    ("color_convert", {"dst_format": "YUV444"}, "there is no such format"),
    ("channel_combine", {"format": "YUV444"}, "there is no such format"),
    ("canny", {}, "ACL finds no edge at an ideal step; we follow OpenCV"),
    ("optical_flow", {}, "ACL's points are whole pixels, on its own pyramid, and are lost near an edge"),
    ("hog_descriptor", {}, "there is no such operator"),
]


def exceptions_to(case):
    return [row for row in EXCEPTIONS if case["op"] == row[0] and row[1].items() <= case["params"].items()]


ABSENT = pytest.mark.skipif(not GOLDEN.is_dir(), reason=f"ACL's test vectors are not in {GOLDEN}")
CASES = [pytest.param(None, marks=ABSENT)]
if GOLDEN.is_dir():
    CASES = [pytest.param(case, id=case["id"]) for case in all_cases() if not exceptions_to(case)]


@ABSENT
def test_every_exception_is_needed():
    used = [row for case in all_cases() for row in exceptions_to(case)]
    assert [row for row in EXCEPTIONS if row not in used] == []


def images_of(case, side):
    images = [arrays()[key].copy() for key in case[side].values()]
    is_planes = (
        case["op"] == "color_convert"
        or case["op"] == {"inputs": "channel_extract", "expected": "channel_combine"}[side]
    )
    return [buffer_of(images)] if is_planes else images


def assert_same_corners(got, expected, tolerance):
    """ACL's order is its own, and without suppression it has no strengths."""
    ours = dict(zip(map(tuple, got.points.tolist()), got.strengths, strict=True))
    theirs = [*map(tuple, expected[0].tolist())]
    assert len(ours.keys() ^ theirs) <= tolerance["mismatch_fraction"] * len(theirs)
    for point, strength in zip(theirs, expected[-1] if len(expected) > 1 else (), strict=False):
        assert ours.get(point, strength) == pytest.approx(strength, rel=tolerance.get("max_rel", 0))


@pytest.mark.parametrize("library", [vk, reference], ids=["shader", "model"])
@pytest.mark.parametrize("case", CASES)
def test_vectors(case, library):
    image, *others = images_of(case, "inputs")
    image = vk.as_layout(image, "nhw") if case["tier"] == 1 and image.ndim == 3 else image
    results = compute(
        library, case["op"], [vk.upload(image) if library is vk else image, *others], case["params"]
    )

    if "points" in case["expected"]:
        assert_same_corners(results, images_of(case, "expected"), case["tolerance"])
        return
    valid, tolerance = case["valid"] or {}, case["tolerance"]
    for result, expected in zip(leaves_of(results), images_of(case, "expected"), strict=True):
        got = np.atleast_1d(result)
        if case["op"] == "fill_border":
            assert_same_bits(got, expected)
            continue
        assert got.shape == expected.shape
        assert got.dtype == expected.dtype or case["op"] == "mean_stddev"  # which we give in float64
        mask = arrays()[valid["mask"]] if "mask" in valid else np.full(got.shape[-2:], not valid)
        if "rect" in valid:
            x, y, w, h = valid["rect"]
            mask[y : y + h, x : x + w] = True
            assert library is reference or result.valid_region == (x, y, w, h)
        errors = np.abs(got.astype(float) - expected)
        errors = np.minimum(errors, tolerance.get("period", np.inf) - errors)
        allowed = np.maximum(
            tolerance["max_abs"], tolerance.get("max_rel", 0) * np.abs(expected.astype(float))
        )
        wrong = ~(errors <= allowed)[..., mask]
        assert wrong.sum() <= tolerance["mismatch_fraction"] * wrong.size
