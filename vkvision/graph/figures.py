"""Results that are numbers and not images. The device makes an image, from which the host reads them."""

from collections.abc import Callable
from typing import Any, NamedTuple

from numpy.typing import NDArray

from vkvision.graph.trees import map_leaves


class Reading(NamedTuple):
    """How to get a statistic, or a list of points, from the image that holds it."""

    name: str
    read: Callable[[Any], Any]
    members: Any = None  # the named tuple that `read` returns, if any...
    member: int | None = None  # ...and which of its members is meant
    in_part: bool = False  # `read` needs little of the image, and so takes a Tensor and not an array

    def pick(self, value: Any) -> Any:
        """Return what is meant of a result of `read`."""
        return value if self.member is None else value[self.member]


class Figure:
    """A statistic whose image is a symbol, or is still being filled."""

    __slots__ = ("image", "reading")

    def __init__(self, image: Any, reading: Reading) -> None:
        self.image, self.reading = image, reading

    def __array__(self, *_arguments: object, **_options: object) -> NDArray[Any]:
        raise TypeError(
            f"inside a pipeline, the result of {self.reading.name} can only be returned; "
            "otsu's can also be the level of threshold"
        )


def figures_of(image: Any, reading: Reading) -> Any:
    """Return a Figure, or a named tuple of them."""
    if reading.members is None:
        return Figure(image, reading)
    numbers = range(len(reading.members._fields))
    return reading.members(*(Figure(image, reading._replace(member=number)) for number in numbers))


def read_figures(tree: Any) -> Any:
    """Return a tree with the values of its Figures. Each image is read once."""
    values: dict[int, Any] = {}

    def value_of(leaf: Any) -> Any:
        if type(leaf) is not Figure:
            return leaf
        if id(leaf.image) not in values:
            values[id(leaf.image)] = leaf.reading.read(leaf.image)
        return leaf.reading.pick(values[id(leaf.image)])

    return map_leaves(value_of, tree)
