"""Arm Compute Library's own outputs, for the shaders and for the models."""

import json
from functools import cache

import numpy as np
import pytest

import vkvision as vk
from support import ROOT, assert_same_bits
from vkvision import reference

GOLDEN = ROOT.parent / "shared" / "golden"
ABSENT = pytest.param(None, marks=pytest.mark.skip(reason=f"ACL's test vectors are not in {GOLDEN}"))
# ACL's names for the filters of tier 2, with ours and its arguments.
FILTERS = {
    "sobel": ("sobel", {}),
    "scharr": ("scharr", {}),
    "box3x3": ("box", {"size": 3, "rounding": "truncate"}),
    "gaussian3x3": ("gaussian", {"size": 3, "rounding": "truncate"}),
    "gaussian5x5": ("gaussian", {"size": 5, "rounding": "truncate"}),
    "median3x3": ("median", {}),
    "erode": ("erode", {}),
    "dilate": ("dilate", {}),
}
CASES = [ABSENT]
if GOLDEN.is_dir():
    CASES = [
        pytest.param(case, id=case["id"])
        for case in json.loads((GOLDEN / "cases.json").read_text())
        if case["tier"] == 1 or case["op"] in (*FILTERS, "non_linear_filter")
    ]


@cache
def arrays():
    with np.load(GOLDEN / "arrays.npz") as archive:
        return dict(archive)


def compute(library, op, image, params):
    """Return the results by the names that the vectors give them."""
    border = {"border": params["border"], "border_value": params["border_value"]}
    if op in FILTERS:
        result = getattr(library, FILTERS[op][0])(image, **FILTERS[op][1], **params)
        return result._asdict() if isinstance(result, tuple) else {"dst": result}
    if op == "non_linear_filter":
        name = {"min": "erode", "max": "dilate", "median": "median"}[params["function"]]
        return {"dst": getattr(library, name)(image, params["mask"], **border)}
    if op == "derivative":
        result = library.derivative(image, axes=params["axes"], **border)
        return result._asdict() if params["axes"] == "xy" else {"g" + params["axes"]: result}
    if op == "convolve":
        options = {"divisor": params["scale"], "dtype": params["out_dtype"], "rounding": "truncate"}
        return {"dst": library.correlate(image, params["matrix"], **options, **border)}
    if op == "fill_border":
        size = np.minimum(params["border_size"], params["padding"])
        return {"dst": library.fill_border(image, size, region=params["region"], **border)}
    interpolation = {"nearest": "floor", "bilinear": "bilinear"}[params["interpolation"]]
    options = {"shape": params["out_shape"], "interpolation": interpolation, "rounding": "truncate"}
    return {"dst": library.warp_affine(image, params["matrix"], **options, **border)}


@pytest.mark.parametrize("library", [vk, reference], ids=["shader", "model"])
@pytest.mark.parametrize("case", CASES)
def test_vectors(case, library):
    (key,) = case["inputs"].values()
    image = vk.as_layout(arrays()[key].copy(), "nhw"[-arrays()[key].ndim :])
    results = compute(library, case["op"], vk.upload(image) if library is vk else image, case["params"])
    assert results.keys() == case["expected"].keys()

    valid = case["valid"] or {}
    for name, result in results.items():
        got, expected = result.numpy() if library is vk else result, arrays()[case["expected"][name]]
        if case["op"] == "fill_border":
            assert_same_bits(got, expected)
            continue
        assert (got.dtype, got.shape) == (expected.dtype, expected.shape)
        mask = arrays()[valid["mask"]] if "mask" in valid else np.full(got.shape[-2:], not valid)
        if "rect" in valid:
            x, y, w, h = valid["rect"]
            mask[y : y + h, x : x + w] = True
            assert library is reference or result.valid_region == (x, y, w, h)
        wrong = np.abs(got.astype(int) - expected)[..., mask] > case["tolerance"]["max_abs"]
        assert wrong.sum() <= case["tolerance"]["mismatch_fraction"] * wrong.size
