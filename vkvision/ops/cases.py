"""What a family's table of cases is made of.

Each operator has one Row, in its family's cases.py. The check, the command, the gallery, the tuner, the
benchmark and the tests all take it from there. A change to a Case changes the digest that the docs state.
"""

import hashlib
import math
from collections.abc import Callable, Mapping, Sequence
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vkvision.layouts import labeled

Array = NDArray[Any]
Options = Mapping[str, Any]
Kind = tuple[str, int]  # a type, and the number of channels

_NONE: Options = MappingProxyType({})
FLOAT_PEAK = 128  # of `noise`
U8: Kind = ("uint8", 1)
RGB8: Kind = ("uint8", 3)
F32: Kind = ("float32", 1)
EVERY_KIND = (U8, RGB8, ("uint16", 1), ("float16", 1), F32)
STRIP = 48  # rows of an input that are enough for the first few of a result


def noise(shape: tuple[int, ...], dtype: str) -> Array:
    """Return numbers that, unlike those of numpy's generators, are the same in every release."""
    data = hashlib.shake_128(f"{dtype} {shape}".encode()).digest(2 * math.prod(shape))
    numbers = np.frombuffer(data, "<i2").reshape(shape)
    return (numbers / (2**15 / FLOAT_PEAK) if dtype.startswith("float") else numbers).astype(dtype)


# Every type, and every way that channels lie. All are too large for the tiles of the check, and in the
# first the fast filters have workgroups that touch no edge.
IMAGES = GRAY, RGB, WORDS, SIGNED, HALVES, FLOATS = tuple(
    labeled(noise(shape, dtype), layout)
    for dtype, layout, shape in (
        ("uint8", "hw", (70, 1100)),
        ("uint8", "hwc", (61, 403, 3)),
        ("uint16", "nhwc", (2, 61, 80, 4)),
        ("int16", "chw", (2, 75, 250)),
        ("float16", "hwc", (61, 130, 5)),
        ("float32", "nhw", (2, 75, 130)),
    )
)
VOLUME = labeled(noise((9, 37, 110), "uint16"), "dhw")
VOLUMES = labeled(noise((2, 6, 21, 70), "float32"), "ndhw")
_BORDERS = ("replicate", "wrap", "reflect", "constant", "reflect101", "constant")


class Case(NamedTuple):
    """A call that is compared with the model."""

    image: Array
    options: Options = _NONE
    float_error: float | None = None  # beyond a step of the type, by docs/arithmetic.md; None: none at all
    # From vkvision or its models, and the image in any guise, to the first arguments.
    first: Callable[[Any, Any], tuple[Any, ...]] = lambda _library, image: (image,)
    others: Callable[[Array], tuple[Array, ...]] = lambda _image: ()  # from the array, to further images
    tile_bytes: int = 64 << 10  # too few for one of its images, but enough for a tile

    def arguments(self, library: Any, image: Any) -> tuple[Any, ...]:
        """Return the positional arguments, given this case's image or one that stands for it."""
        return *self.first(library, image), *self.others(self.image)


def bordered(image: Array, float_error: float | None = None, **options: Any) -> Case:
    """Return a case on one of IMAGES with its own border. Between them they have all that shaders know."""
    border = next(border for each, border in zip(IMAGES, _BORDERS, strict=True) if each is image)
    return Case(image, {"border": border, "border_value": 77, **options}, float_error)


class Load(NamedTuple):
    """A call that is timed, on images of any size."""

    name: str = "{}"  # follows the operator's; the braces are for the kind of image
    options: Options | Callable[[int, int], Options] = _NONE  # or a function of the height and the width
    kinds: Sequence[Kind] = (U8,)
    # `make(seed=0, shrink=1)` gives an image of the kind, with its sides divided by `shrink`.
    inputs: Callable[[Callable[..., Array]], list[Array]] = lambda make: [make()]
    # From the inputs to those of a smaller call, and its changed options, whose results start with the same
    # rows. It is for the model, which is slow. By default each row of a result needs only the rows near it.
    strip: Callable[[list[Array]], tuple[list[Array], Options]] | None = None
    on_frames: bool = False  # it is timed on video frames too


def whole(inputs: list[Array]) -> tuple[list[Array], Options]:
    """Be the `strip` of an operator that needs all of its images."""
    return inputs, {}


# What the command does with alpha: it is left as it is, is a channel like the others, is copied or mixed with
# its pixels, or is mixed only by a filter that averages; or the operator sees the picture on black, and
# gives a result for each colour or none. See docs/files.md.
Alpha = Literal["kept", "channel", "copied", "mixed", "linear", "response", "found"]


class Row(NamedTuple):
    """All that the tools know of an operator, beyond its signature."""

    name: str
    cases: Sequence[Case]
    picture: str  # for the gallery: an expression over the names of tools/gallery.py
    loads: Sequence[Load] = ()  # with none, the benchmark times the first case on a frame
    alpha: Alpha = "kept"
    measures: bool = False  # its results are no colours, so a file's colour profile does not hold for them
    keeps_scale: bool = True  # the command can tell the size of a result's pixels
    function: Callable[[Any], Callable[..., Any]] | None = (
        None  # of a library, if it is not simply its `name`
    )

    def function_in(self, library: Any) -> Callable[..., Any]:
        """Return the operator of vkvision, or its model."""
        function: Callable[..., Any] = (
            self.function(library) if self.function else getattr(library, self.name)
        )
        return function

    def call(self, library: Any, case: Case, image: Any) -> Any:
        """Return the result of a case."""
        return self.function_in(library)(*case.arguments(library, image), **case.options)
