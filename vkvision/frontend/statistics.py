"""Results that are numbers and not images. The device makes an image, which the host decodes."""

from collections.abc import Callable
from typing import Any, NamedTuple

from numpy.typing import NDArray

from vkvision.compiler.graph import Symbol


class Decoder(NamedTuple):
    """How to get a statistic, or a list of points, from the image that holds it."""

    name: str
    decode: Callable[[Any], Any]  # takes an array, or a Tensor of which it downloads what it needs
    members: Any = None  # the named tuple that `decode` returns, if any
    # Adds the steps that make a member's numbers an image, with the axes n and c that the statistic has.
    # 64-bit types become 32-bit ones, saturated; or with the flag, integers of 64 bits become float32.
    on_device: Callable[[Symbol, int | None, bool], Symbol] | None = None


class Statistic:
    """What an operator returns for a statistic, or for one member of a named tuple of them."""

    __slots__ = ("decoder", "image", "member")

    def __init__(self, image: Symbol, decoder: Decoder, member: int | None) -> None:
        self.image, self.decoder, self.member = image, decoder, member

    def on_device(self, as_float: bool = False) -> Symbol:
        """Return the numbers as an operand for later steps. What comes of them alone is an array."""
        if not self.decoder.on_device:
            raise TypeError(f"inside a pipeline, the result of {self.decoder.name} can only be returned")
        numbers = self.decoder.on_device(self.image, self.member, as_float)
        numbers.is_tensor = False
        return numbers

    def __array__(self, *_arguments: object, **_options: object) -> NDArray[Any]:
        raise TypeError(
            f"inside a pipeline, the result of {self.decoder.name} stays on the device, where it can be an "
            "operand of per-pixel arithmetic but no other argument"
        )


def statistics_of(image: Symbol, decoder: Decoder) -> Any:
    """Return a Statistic, or a named tuple of them."""
    if decoder.members is None:
        return Statistic(image, decoder, None)
    return decoder.members(*(Statistic(image, decoder, n) for n in range(len(decoder.members._fields))))
