import numpy as np
import pytest

import vkvision as vk
from support import BORDERS, FORMS, PIXEL_TYPES, SIZES, assert_matches, every_pair, noise, noise_image
from vkvision import reference

pytestmark = pytest.mark.usefixtures("guards")


@pytest.mark.parametrize(
    ("dtype", "border", "form", "axes"), every_pair(PIXEL_TYPES, BORDERS, FORMS, ("xy", "x", "xy", "y"))
)
def test_equals_the_model(rng, dtype, border, form, axes):
    for size in SIZES:
        image = noise_image(rng, size, dtype, form)
        options = {"axes": axes, "border": border, "border_value": noise(rng, form[1], dtype)}
        assert_matches(
            np.array(vk.derivative(image, **options)), np.array(reference.derivative(image, **options))
        )


@pytest.mark.parametrize(("dtype", "wider"), [("uint8", "int16"), ("uint16", "int32"), ("int16", "int32")])
def test_the_extremes_fit(dtype, wider):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    gx, gy = vk.derivative(np.array([[low, high], [high, low]], dtype))
    assert gx.dtype == gy.dtype == wider
    assert gx.tolist() == gy.T.tolist() == [[high - low] * 2, [low - high] * 2]


def test_one_axis_computes_only_that_one(log):
    vk.derivative(image := vk.empty((4, 4), "uint8"), axes="y")
    (kernel,) = log
    assert len(log.names("lease")) == len([image, "its result"])
    assert [name for name in kernel if name.startswith("GRAD")] == ["GRAD_Y"]


@pytest.mark.parametrize("wrap", [lambda function: function, vk.pipeline])
@pytest.mark.parametrize("name", ["derivative", "sobel", "scharr"])
def test_none_in_out_is_not_computed(rng, log, name, wrap):
    image = noise(rng, (9, 21), "uint8")
    expected, call = getattr(reference, name)(image), wrap(getattr(vk, name))
    for axis, place in ((0, np.copy), (1, vk.upload), (1, vk.upload)):
        out = [None, None]
        out[axis] = place(np.zeros(image.shape, np.int16))
        result = call(place(image), out=tuple(out))
        assert (result.gx is out[0], result.gy is out[1]) == (True, True)
        assert np.array_equal(out[axis], expected[axis])
        (options,) = log
        log.clear()
        assert ("GRAD_X" in options) + ("GRAD_Y" in options) + options.get("OUTPUTS", 0) == (
            name == "derivative"
        )
    with pytest.raises(TypeError, match="out must be"):
        call(image, out=(None, None))
