"""Images whose elements lie on the device with any strides."""

import struct
from collections.abc import Sequence

import numpy as np

from vkvision.plan.launch import KernelKey, Launch
from vkvision.plan.rows import CHUNK
from vkvision.plan.spec import Spec, plain_spec
from vkvision.plan.types import type_name
from vkvision.runtime.context import Context
from vkvision.runtime.surface import Surface


def bytes_spec(length: int) -> Spec:
    """Describe so many bytes."""
    return plain_spec(np.dtype(np.uint8), 1, 1, length)


def gathered(context: Context, span: Surface, first: int, strides: Sequence[int], spec: Spec) -> Surface:
    """Return a dense copy of an image among some bytes. `first` and the strides count elements."""
    by_axis = dict.fromkeys("nchw", 0) | dict(zip(spec.layout, strides, strict=True))
    params = struct.pack("6I", *(each % 2**32 for each in by_axis.values()), first, spec.planar_channels)
    key = KernelKey("gather", ((f"DATA_TYPE_{type_name(spec.dtype)}", True), ("CHANNELS", spec.interleaved)))
    launch = Launch.of(key, (-(-spec.row_bytes // CHUNK), spec.height, spec.planes), [params])
    surface = context.allocate(spec)
    context.queue.dispatch(launch, [span.binding], [surface.binding])
    return surface
