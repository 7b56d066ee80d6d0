"""Making Tensors and views of them. Users' own ways to one are in tensor.py."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from vkvision.native import _native
from vkvision.plan.launch import Launch
from vkvision.plan.regions import Region
from vkvision.plan.rows import dense_bytes
from vkvision.plan.spec import Spec, plain_spec
from vkvision.runtime.context import Context
from vkvision.runtime.transfer import write

if TYPE_CHECKING:
    from vkvision.runtime.tensor import Tensor

Binding = tuple[
    "Tensor", bytes | None
]  # and perhaps a Plane of shaders/include/grid.glsl, to replace its own


def bytes_spec(length: int) -> Spec:
    """Describe so many bytes."""
    return plain_spec(np.dtype(np.uint8), 1, 1, length)._replace(valid=Region(0, 0, 0, 0))


def allocate(context: Context, spec: Spec, bindable: bool = True) -> "Tensor":
    """Return a dense Tensor, with whatever its memory last held. One for users need not be `bindable`."""
    can = context.device.capabilities
    # Here, where sizes cannot overflow.
    if (needed := dense_bytes(spec)) > (most := can.binding_bytes if bindable else can.allocation_bytes):
        raise MemoryError(
            f"an image of shape {spec.shape} and type {spec.dtype} needs {needed} bytes, "
            f"but the device allows one image {most}"
        )
    return _native.allocate(context, context.stream, spec.form, bindable)


def filled(context: Context, array: NDArray[Any], spec: Spec, bindable: bool = True) -> "Tensor":
    """Return a dense Tensor with the array's pixels."""
    tensor = allocate(context, spec, bindable)
    write(array, tensor)
    return tensor


def strided(parent: "Tensor", offset: int, spec: Spec, strides: Sequence[int]) -> "Tensor":
    """Return any view of a Tensor's memory. The offset and the strides are in bytes, of either sign."""
    return _native.strided(parent, offset, spec.form, strides)


def copy_of(tensor: "Tensor") -> "Tensor":
    """Return a dense Tensor with the pixels that this one has now."""
    wait_for_borrowers(tensor)
    copy = allocate(tensor._context, tensor._spec, bindable=False)
    _native.copy(tensor, copy)
    return copy


def part_of(tensor: "Tensor", *spans: range) -> "Tensor":
    """Return some planes, rows and columns, as a view in the layout "nhwc"."""
    tensor = _native.as_planes(tensor)
    for axis, span in enumerate(spans):
        tensor = _native.narrowed(tensor, axis, span.start, len(span))
    return tensor


def wait_for_borrowers(tensor: "Tensor") -> None:
    """Wait for what other libraries have queued, if they have this memory."""
    if tensor._loans and (cuda := tensor._context.cuda()):
        cuda.synchronize()


def dispatch(
    context: Context, launch: Launch, reads: Sequence[Binding], writes: Sequence[Binding], paced: bool
) -> None:
    """Record a kernel. Work that is `paced` does not run far ahead of the device."""
    context.stream.dispatch(
        context.pipeline(launch.key),
        launch.grid.packed(),
        launch.values,
        launch.value_offsets,
        [*reads, *writes],
        len(reads),
        paced,
    )
