"""Tables that operators work out on the host, and that shaders read as images."""

from collections import OrderedDict
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vkvision.runtime.spec import Spec, plain_spec
from vkvision.runtime.surface import Surface

_MAX_KEPT, _MAX_KEPT_BYTES = 256, 16 << 20


class Constant(NamedTuple):
    """A table, frozen."""

    spec: Spec
    data: bytes

    @classmethod
    def of(cls, table: NDArray[Any]) -> "Constant":
        """Freeze an array of (rows, columns) or of (planes, rows, columns)."""
        planes, rows, columns = (1, *table.shape)[-3:]
        return cls(plain_spec(table.dtype, planes, rows, columns), table.tobytes())

    def array(self) -> NDArray[Any]:
        """Return the table."""
        return np.frombuffer(self.data, self.spec.dtype).reshape(self.spec.shape)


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
