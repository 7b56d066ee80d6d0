"""The choice of a shader for one pass of a filter that picks a pixel."""

import struct
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from vkvision.ops.kit import (
    LIGHT_WORK,
    SQUARISH_WORKGROUPS,
    Border,
    Capabilities,
    Deep,
    Dispatch,
    Footprint,
    Spec,
    Window,
    launch,
    run_length,
    runs_of,
    runs_per_step,
    tile_bytes,
    volume_option,
)
from vkvision.ops.morphology.median_network import network_source

Pick = Literal["MINIMUM", "MAXIMUM", "MEDIAN"]
Mask = NDArray[np.bool_]

_MAX_KEYS = 160  # that an invocation of the fast shader holds in registers
_MANY_KEYS = 25  # in one window


def dispatch_rank(
    capabilities: Capabilities, source: Spec, border: Border, pick: Pick, mask: Mask, reach: Window | Deep
) -> Dispatch:
    """Describe a pass from image 0 to image 1."""
    window, deep = (reach.window, reach) if isinstance(reach, Deep) else (reach, None)
    (depth, height, width), count, anchor = (1, *mask.shape)[-3:], int(mask.sum()), window.before
    compiled = bool(mask.all()) and capabilities.fast_shaders
    paired = (
        compiled
        and not deep
        and pick == "MEDIAN"
        and source.dtype.itemsize == 1
        and capabilities.float16
        and capabilities.packed_halves
    )
    # A network's code grows with the run, and so do the registers that it takes.
    run = run_length(source.dtype)
    if pick == "MEDIAN" and count > 9:
        run = 8 if paired and max(height, width) <= 5 else 4
    options: dict[str, object] = {pick: True, "RUN": run, **volume_option(source)}

    if pick == "MEDIAN":
        rows = 2 if paired or (count <= 9 and source.interleaved == 1 < source.dtype.itemsize) else 1
        kept_rows = height if paired else depth * (height + rows - 1)
    else:
        rows = kept_rows = 2 if height > 1 and width * source.interleaved <= 33 else 1
    keys = (run + (width - 1) * source.interleaved) * kept_rows
    size, workgroup = min((tile_bytes(source, run, window, each, rows), each) for each in SQUARISH_WORKGROUPS)
    in_turns = pick == "MEDIAN" and count > _MANY_KEYS and not (paired or capabilities.many_registers)
    fast = compiled and keys <= _MAX_KEYS and size <= capabilities.shared_bytes
    if fast:
        kernel = launch(
            "median_paired" if paired else "rank_tiled",
            source,
            border,
            options=options
            | {
                "PARTS": in_turns and 2,
                "WINDOW_WIDTH": width,
                "WINDOW_HEIGHT": height,
                "ANCHOR_X": anchor[0],
                **({"WINDOW_DEPTH": depth} if deep else {}),
            },
            extent=runs_of(source, run),
            workgroup=workgroup,
            rows=rows,
            work=LIGHT_WORK + (16 * run * count if pick == "MEDIAN" else 4 * keys * height + run * width),
            params=struct.pack("i4x2i", anchor[1], source.depth, deep.before if deep else 0),
            supplied=(("network", network_source(depth * height, width) if pick == "MEDIAN" else ""),),
        )
    else:
        places = np.argwhere(mask)[:, ::-1] - ((*anchor, deep.before) if deep else anchor)
        offsets = (
            ((places & (1023, 1023, 4095)) << (0, 10, 20)).sum(1).astype("<u4")
            if deep
            else places.astype("<i2")
        )
        kernel = launch(
            "rank",
            source,
            border,
            options=options,
            extent=runs_of(source, run),
            workgroup=(32, 4),
            work=LIGHT_WORK + run * count * (8 + 32 * source.dtype.itemsize * (pick == "MEDIAN")),
            params=struct.pack("2i", count, source.depth),
            tables=(offsets.tobytes(),),
        )
    footprint = Footprint((reach,), runs_per_step(source, run), whole_groups=fast)
    return Dispatch(kernel, (0,), (1,), footprint, has_epilogue=True)
