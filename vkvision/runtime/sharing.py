"""DLPack: copies on the host; and on a device that is also CUDA's, lending memory and copying others' in.

The two APIs take turns, by waiting on the host. Before CUDA gets memory, our work on it has finished. Before
we use memory that is lent, or take it back, CUDA's has.
"""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from vkvision.native import _native
from vkvision.plan.rows import pitch_of
from vkvision.plan.spec import Spec, parse_layout
from vkvision.plan.types import DType
from vkvision.runtime.context import Context
from vkvision.runtime.cuda import LEGACY_STREAM, Cuda
from vkvision.runtime.host import DLPACK_CPU, DLPACK_CUDA, SpecFor, check_type
from vkvision.runtime.views import allocate, bytes_spec, copy_of, strided

if TYPE_CHECKING:
    from vkvision.runtime.tensor import Tensor

_KINDS = {0: "i", 1: "u", 2: "f", 5: "c", 6: "b"}  # DLPack's type codes, as numpy's kinds


class _Loan:
    """Keeps a Tensor for as long as another library has its memory."""

    def __init__(self, cuda: Cuda, tensor: "Tensor") -> None:
        self._cuda, self._tensor = cuda, tensor
        tensor._loans += 1

    def __del__(self) -> None:
        with suppress(_native.DeviceError):
            self._cuda.synchronize()  # libraries let go of a tensor as soon as its last use is queued
        self._tensor._loans -= 1


def _hand_over(cuda: Cuda, tensor: "Tensor") -> int:
    """Finish our work on a Tensor, and return its address in CUDA."""
    mapping, offset = _native.hand_over(tensor, cuda.map)
    return mapping.address + offset


def _strides(spec: Spec, pitch: int, stride: int) -> list[int]:
    """Return each axis's stride, in bytes."""
    return [
        planes * stride + rows * pitch + elements * spec.dtype.itemsize
        for planes, rows, elements in spec.axis_steps
    ]


def _capsule(
    image: "Tensor | NDArray[Any]",
    strides: Sequence[int],
    address: int,
    device: tuple[int, int],
    owner: object,
    versioned: bool,
    copied: bool,
) -> object:
    dtype = image.dtype
    element = next(code for code, kind in _KINDS.items() if kind == dtype.kind), 8 * dtype.itemsize
    steps = [stride // dtype.itemsize for stride in strides]
    return _native.make_capsule(address, device, element, image.shape, steps, owner, versioned, copied)


def copy_to_host(tensor: "Tensor", versioned: bool) -> object:
    """Return a DLPack capsule of a copy on the host."""
    array = tensor.numpy()
    return _capsule(array, array.strides, array.ctypes.data, (DLPACK_CPU, 0), array, versioned, True)


def lend(cuda: Cuda, tensor: "Tensor", versioned: bool, copy: bool | None) -> object:
    """Return a DLPack capsule of a Tensor's memory, or of a copy. PyTorch takes no negative stride."""
    if min(tensor._strides, default=0) < 0:
        if copy is False:
            raise BufferError("a view with a negative step can only be handed over as a copy")
        copy = True
    loan = _Loan(cuda, tensor := _compact_copy(cuda, tensor) if copy else tensor)
    address, device = _hand_over(cuda, tensor), (DLPACK_CUDA, cuda.ordinal)
    return _capsule(tensor, tensor._strides, address, device, loan, versioned, bool(copy))


def _compact_copy(cuda: Cuda, tensor: "Tensor") -> "Tensor":
    """Return a copy whose rows have no padding, which JAX demands. Our shaders cannot write such rows."""
    spec, dense = tensor._spec, copy_of(tensor)
    pitch, rows = pitch_of(spec.row_bytes), spec.planes * spec.height
    if pitch == spec.row_bytes or rows == 1:
        return dense
    span = allocate(tensor._context, bytes_spec(rows * spec.row_bytes), bindable=False)
    cuda.copy(
        (_hand_over(cuda, dense), pitch), (_hand_over(cuda, span), spec.row_bytes), spec.row_bytes, rows
    )
    return strided(span, 0, spec, _strides(spec, spec.row_bytes, spec.row_bytes * spec.height))


def copy_in(
    context: Context,
    cuda: Cuda,
    name: str,
    image: Any,
    accepted: tuple[DType, ...],
    layout: str | None,
    describe: SpecFor,
) -> "Tensor":
    """Return a dense copy of the argument `name`, which is on this CUDA device."""
    capsule = image.__dlpack__(stream=LEGACY_STREAM)
    address, (code, bits), shape, strides = _native.read_capsule(capsule)
    if code not in _KINDS:
        raise TypeError(f"{name} must be one of {', '.join(map(str, accepted))}, got {image.dtype}")
    check_type(name, dtype := np.dtype(f"{_KINDS[code]}{bits // 8}"), accepted)
    spec = describe(tuple(shape), dtype, None if layout is None else parse_layout(layout), name)
    strides = strides or [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]

    size, rows = dtype.itemsize, spec.planes * spec.height
    # CuPy divides a negative stride in bytes as if it were unsigned.
    strides = [((stride * size + 2**63) % 2**64 - 2**63) // size for stride in strides]
    pitch = strides[spec.layout.index("h")] * size if spec.height > 1 else spec.row_bytes
    as_rows = zip(shape, strides, _strides(spec, pitch, pitch * spec.height), strict=True)
    if pitch >= spec.row_bytes and all(
        count == 1 or stride * size == even for count, stride, even in as_rows
    ):
        tensor = allocate(context, spec, bindable=False)
        target = (_hand_over(cuda, tensor), pitch_of(spec.row_bytes))
        cuda.copy((address, pitch), target, spec.row_bytes, rows)
        return tensor

    reaches = [(count - 1) * stride for count, stride in zip(shape, strides, strict=True)]
    first, length = -sum(min(reach, 0) for reach in reaches), (sum(map(abs, reaches)) + 1) * size
    span = allocate(context, bytes_spec(length))
    cuda.copy((address - first * size, length), (_hand_over(cuda, span), length), length, 1)
    return copy_of(strided(span, first * size, spec, [stride * size for stride in strides]))
