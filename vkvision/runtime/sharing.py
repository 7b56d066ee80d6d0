"""DLPack on a device that is also a CUDA device: lending memory to other libraries, and copying theirs in.

The two APIs take turns, by waiting on the host. Before CUDA gets memory, our work on it has finished. Before
we use memory that is lent, or take it back, CUDA's has.
"""

import math
from contextlib import suppress
from typing import Any

import numpy as np

from vkvision.native import _native
from vkvision.plan.spec import Spec, parse_layout, spec_of
from vkvision.plan.types import DType
from vkvision.runtime.context import Context
from vkvision.runtime.cuda import LEGACY_STREAM, Cuda
from vkvision.runtime.gather import bytes_spec, gathered
from vkvision.runtime.host import DLPACK_CUDA, check_type
from vkvision.runtime.surface import Surface

_KINDS = {0: "i", 1: "u", 2: "f", 5: "c", 6: "b"}  # DLPack's type codes, as numpy's kinds


class _Loan:
    """Keeps a surface for as long as another library has it."""

    def __init__(self, context: Context, cuda: Cuda, surface: Surface) -> None:
        self._context, self._cuda, self._surface = context, cuda, surface
        context.lent[id(self)] = surface.lease.block

    def __del__(self) -> None:
        with suppress(_native.DeviceError):
            self._cuda.synchronize()  # libraries let go of a tensor as soon as its last use is queued
        del self._context.lent[id(self)]


def _hand_over(context: Context, cuda: Cuda, surface: Surface) -> int:
    """Finish our work on a surface, and return its address in CUDA."""
    block = surface.lease.block
    block.mapping = block.mapping or cuda.map(block.buffer)
    context.queue.wait(block.ticket)
    return block.mapping.address + block.offset + surface.placement.start


def _strides(spec: Spec, pitch: int, stride: int) -> list[int]:
    """Return each axis's stride, in bytes."""
    channel = stride if "chw" in spec.layout else spec.dtype.itemsize
    by_axis = {"n": stride * spec.planar_channels, "c": channel, "h": pitch, "w": spec.pixel_bytes}
    return [by_axis[axis] for axis in spec.layout]


def lend(context: Context, cuda: Cuda, surface: Surface) -> object:
    """Return a DLPack capsule of a surface's own memory. Hold the context's lock."""
    spec, place, size = surface.spec, surface.placement, surface.spec.dtype.itemsize
    element = (next(code for code, kind in _KINDS.items() if kind == spec.dtype.kind), 8 * size)
    strides = [each // size for each in _strides(spec, place.pitch, place.stride)]
    address, device = _hand_over(context, cuda, surface), (DLPACK_CUDA, cuda.ordinal)
    return _native.make_capsule(address, device, element, spec.shape, strides, _Loan(context, cuda, surface))


def copy_in(
    context: Context, cuda: Cuda, name: str, image: Any, accepted: tuple[DType, ...], layout: str | None
) -> Surface:
    """Return a dense copy of the argument `name`, which is on this CUDA device. Hold the context's lock."""
    capsule = image.__dlpack__(stream=LEGACY_STREAM)
    address, (code, bits), shape, strides = _native.read_capsule(capsule)
    if code not in _KINDS:
        raise TypeError(f"{name} must be one of {', '.join(map(str, accepted))}, got {image.dtype}")
    check_type(name, dtype := np.dtype(f"{_KINDS[code]}{bits // 8}"), accepted)
    spec = spec_of(tuple(shape), dtype, None if layout is None else parse_layout(layout), name)
    strides = strides or [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]

    size, rows = dtype.itemsize, spec.planes * spec.height
    # CuPy divides a negative stride in bytes as if it were unsigned.
    strides = [((stride * size + 2**63) % 2**64 - 2**63) // size for stride in strides]
    pitch = strides[spec.layout.index("h")] * size if spec.height > 1 else spec.row_bytes
    as_rows = zip(shape, strides, _strides(spec, pitch, pitch * spec.height), strict=True)
    if pitch >= spec.row_bytes and all(
        count == 1 or stride * size == even for count, stride, even in as_rows
    ):
        surface = context.allocate(spec, bindable=False)
        target = (_hand_over(context, cuda, surface), surface.placement.pitch)
        cuda.copy((address, pitch), target, spec.row_bytes, rows)
        return surface

    reaches = [(count - 1) * stride for count, stride in zip(shape, strides, strict=True)]
    first, length = -sum(min(reach, 0) for reach in reaches), (sum(map(abs, reaches)) + 1) * size
    span = context.allocate(bytes_spec(length))
    cuda.copy((address - first * size, length), (_hand_over(context, cuda, span), length), length, 1)
    return gathered(context, span, first, strides, spec)
