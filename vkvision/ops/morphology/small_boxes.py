"""The fast shaders for the minimum, the maximum and the median of a small box."""

import struct
from typing import Literal

from vkvision.ops.kit import (
    LIGHT_WORK,
    SQUARISH_WORKGROUPS,
    Border,
    Capabilities,
    Deep,
    Dispatch,
    Footprint,
    Plan,
    Spec,
    Window,
    launch,
    run_length,
    runs_of,
    runs_per_step,
    tile_bytes,
    volume_option,
)
from vkvision.ops.morphology.masks import Mask
from vkvision.ops.morphology.median_network import network_source

Pick = Literal["MINIMUM", "MAXIMUM", "MEDIAN"]

_MAX_KEYS = 160  # that an invocation of the fast shader holds in registers
_MANY_KEYS, _MAX_MEDIAN_KEYS = 25, 49  # in one window
_MAX_EXTREME_ROWS = 48  # beyond which the passes of extremes.py are faster


def describe_small_box(
    capabilities: Capabilities,
    source: Spec,
    result: Spec,
    border: Border,
    mask: Mask,
    reach: Window | Deep,
    pick: Pick,
) -> Plan | None:
    """Return the plan, or None if the mask or the device needs a portable one."""
    window, deep = (reach.window, reach) if isinstance(reach, Deep) else (reach, None)
    (depth, height, width), count, anchor = (1, *mask.shape)[-3:], int(mask.sum()), window.before
    too_large = count > _MAX_MEDIAN_KEYS if pick == "MEDIAN" else height > _MAX_EXTREME_ROWS
    if too_large or not capabilities.fast_shaders or count < mask.size:
        return None
    paired = (
        not deep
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
    if keys > _MAX_KEYS or size > capabilities.shared_bytes:
        return None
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
    footprint = Footprint((reach,), runs_per_step(source, run), whole_groups=True)
    return Plan((source, result), (Dispatch(kernel, (0,), (1,), footprint, has_epilogue=True),), (1,))
