"""What ``create_kernel`` returns can be called, and runs that very variant."""

import pickle

import numpy as np
import pytest

import vkvision as vk
from support import assert_same_bits, capabilities, noise
from vkvision import reference

create = vk.KernelLibrary.get().create_kernel
MATRIX = np.array([[0.9, 0.2, -3], [-0.1, 1.1, 2]])
BOX = np.ones((9, 9), int)  # which the operator would separate


@pytest.mark.parametrize("workgroup", [(32, 4), (4, 8)])
@pytest.mark.parametrize(
    ("name", "options", "dtype", "values", "model", "implied"),
    [
        (
            "fill_border",
            "DATA_TYPE_FP16 FILL_IMAGE_BORDERS_CONSTANT",
            "float16",
            {"size": 3, "border_value": 0.5},
            "fill_border",
            {"border": "constant"},
        ),
        ("fill_border", "CHANNELS=3", "uint8", {"size": (1, 9, 0, 20)}, "fill_border", {}),
        ("derivative", "GRAD_Y DATA_TYPE_S16", "int16", {}, "derivative", {"axes": "y"}),
        ("derivative", "FILL_IMAGE_BORDERS_WRAP CHANNELS=3", "uint8", {}, "derivative", {"border": "wrap"}),
        ("correlate", "", "uint8", {"kernel": BOX, "divisor": 81}, "correlate", {}),
        ("correlate", "RESULT_TYPE_S16", "uint8", {"kernel": [[1, -2, 5]]}, "correlate", {"dtype": "int16"}),
        (
            "warp",
            "BILINEAR FILL_IMAGE_BORDERS_CONSTANT",
            "uint8",
            {"matrix": MATRIX, "border_value": 9},
            "warp_affine",
            {},
        ),
        (
            "warp",
            "CHANNELS=3",
            "uint8",
            {"matrix": MATRIX, "shape": (9, 40)},
            "warp_affine",
            {"interpolation": "nearest", "border": "replicate"},
        ),
    ],
)
def test_equals_the_model(rng, guards, log, name, options, dtype, values, model, implied, workgroup):
    kernel = create(
        name, [*options.split(), "VK_WORKGROUP_X={}".format(*workgroup), f"VK_WORKGROUP_Y={workgroup[1]}"]
    )
    image = noise(rng, (41, 333, 3) if "CHANNELS" in options else (41, 333), dtype)
    expected = getattr(reference, model)(image.copy(), **values, **implied)
    with capabilities(fast_shaders=True):
        for call, given in (
            (kernel, image.copy()),
            (vk.pipeline(pickle.loads(pickle.dumps(kernel))), vk.upload(image)),
        ):
            assert_same_bits(np.asarray(call(given, **values)), np.asarray(expected))
    ran = [built for built in log if built["name"] != "copy"]
    assert ran
    for built in ran:
        assert tuple(built["workgroup"]) == workgroup
        assert all(option.partition("=")[0] in built for option in options.split())


def test_new_values_stay_on_the_variant(rng, compiled):
    kernel, image = create("correlate"), vk.upload(noise(rng, (9, 20), "uint8"))
    for taps in rng.integers(1, 9, (4, 3, 3)):
        assert_same_bits(
            kernel(image, taps, divisor=40).numpy(), reference.correlate(image.numpy(), taps, divisor=40)
        )
    assert len(compiled) == 1
    with pytest.raises(ValueError, match=r"these arguments need .*WIDE_SUMS"):
        kernel(image, taps << 28, divisor=40)


def test_a_call_that_needs_another_variant_is_refused():
    gray, kernel = np.zeros((5, 5), np.float16), create("fill_image_borders_constant", ["DATA_TYPE_FP16"])
    with pytest.raises(TypeError, match="image must be one of float16, got uint16"):
        kernel(gray.astype(np.uint16), 1)
    with pytest.raises(ValueError, match=r"built with CHANNELS=1, .* need .*CHANNELS=3"):
        kernel(np.dstack([gray] * 3), 1)
    with pytest.raises(ValueError, match=r"need .*FILL_IMAGE_BORDERS_WRAP"):
        kernel(gray, 1, border="wrap")
    with pytest.raises(TypeError, match="scan runs through its operator"):
        create("scan")(gray)
