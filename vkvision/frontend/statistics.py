"""Results that are numbers and not images. The device makes an image, from which the host reads them."""

from collections.abc import Callable
from typing import Any, NamedTuple

from numpy.typing import NDArray

from vkvision.frontend.trees import map_leaves


class Decoder(NamedTuple):
    """How to get a statistic, or a list of points, from the image that holds it."""

    name: str
    read: Callable[[Any], Any]
    members: Any = None  # the named tuple that `read` returns, if any...
    member: int | None = None  # ...and which of its members is meant
    in_part: bool = False  # `read` needs little of the image, and so takes a Tensor and not an array

    def pick(self, value: Any) -> Any:
        """Return what is meant of a result of `read`."""
        return value if self.member is None else value[self.member]


class Statistic:
    """A statistic whose image is a symbol, or is still being filled."""

    __slots__ = ("decoder", "image")

    def __init__(self, image: Any, decoder: Decoder) -> None:
        self.image, self.decoder = image, decoder

    def __array__(self, *_arguments: object, **_options: object) -> NDArray[Any]:
        raise TypeError(
            f"inside a pipeline, the result of {self.decoder.name} can only be returned; "
            "otsu's can also be the level of threshold"
        )


def statistics_of(image: Any, decoder: Decoder) -> Any:
    """Return a Figure, or a named tuple of them."""
    if decoder.members is None:
        return Statistic(image, decoder)
    numbers = range(len(decoder.members._fields))
    return decoder.members(*(Statistic(image, decoder._replace(member=number)) for number in numbers))


def decode_statistics(tree: Any) -> Any:
    """Return a tree with the values of its Figures. Each image is read once."""
    values: dict[int, Any] = {}

    def value_of(leaf: Any) -> Any:
        if type(leaf) is not Statistic:
            return leaf
        if id(leaf.image) not in values:
            values[id(leaf.image)] = leaf.decoder.read(leaf.image)
        return leaf.decoder.pick(values[id(leaf.image)])

    return map_leaves(value_of, tree)
