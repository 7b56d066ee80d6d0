"""Tables that operators work out on the host, and that shaders read as images."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vkvision.plan.spec import Spec, plain_spec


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
