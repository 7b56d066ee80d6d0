"""Results that are numbers and not images. The device makes a small image, from which the host reads them."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Reading(NamedTuple):
    """How to get a statistic from the image that holds it."""

    name: str
    read: Callable[[NDArray[Any]], Any]


class Figure:
    """A statistic whose image is a symbol, or an array that is still being filled."""

    __slots__ = ("image", "reading")

    def __init__(self, image: Any, reading: Reading) -> None:
        self.image, self.reading = image, reading

    def __array__(self, *_arguments: object, **_options: object) -> NDArray[Any]:
        raise TypeError(
            f"inside a pipeline, the result of {self.reading.name} can only be returned; "
            "otsu's can also be the level of threshold"
        )


def read_figure(leaf: Any) -> Any:
    """Return a Figure's value. Anything else is returned as it is."""
    return leaf.reading.read(np.asarray(leaf.image)) if type(leaf) is Figure else leaf
