"""Tables that operators work out on the host, and that shaders read as images."""

from collections import OrderedDict
from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

from vkvision.plan.constants import Constant
from vkvision.plan.spec import Spec
from vkvision.runtime.surface import Surface

_MAX_KEPT, _MAX_KEPT_BYTES = 256, 16 << 20


class Constants:
    """The tables that were used last, on a device."""

    def __init__(self, upload: Callable[[NDArray[Any], Spec], Surface]) -> None:
        self._upload = upload
        self._kept: OrderedDict[Constant, Surface] = OrderedDict()

    def surface(self, constant: Constant) -> Surface:
        """Return a surface that holds a table, and that must not be written to."""
        if surface := self._kept.get(constant):
            self._kept.move_to_end(constant)
            return surface
        surface = self._kept[constant] = self._upload(constant.array(), constant.spec)
        while len(self._kept) > _MAX_KEPT or sum(len(each.data) for each in self._kept) > _MAX_KEPT_BYTES:
            self._kept.popitem(last=False)
        return surface

    def release(self) -> None:
        """Drop them all."""
        self._kept.clear()
