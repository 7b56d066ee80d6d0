"""The plan that makes RGB of a Bayer mosaic. See demosaic.comp."""

import struct

from vkvision.ops.kit import (
    Dispatch,
    Footprint,
    KernelKey,
    Launch,
    Plan,
    Spec,
    Window,
    run_length,
    runs_of,
    runs_per_step,
    type_name,
    valid_after_window,
)

# With the (x, y) of red among the top left 2×2 pixels.
FORMATS = {"bayer_rggb": (0, 0), "bayer_grbg": (1, 0), "bayer_gbrg": (0, 1), "bayer_bggr": (1, 1)}

_WINDOW = Window((2, 2), (2, 2), "reflect101")
_WORK = 1024


def describe_demosaicing(source: Spec, name: str) -> Plan:
    """Plan it."""
    result = source._replace(valid=valid_after_window(source, _WINDOW)).with_channels(1).with_channels(3)
    (red_x, red_y), run = FORMATS[name], 3 * run_length(source.dtype)
    key = KernelKey(
        "demosaic", ((f"DATA_TYPE_{type_name(source.dtype)}", True), ("RED_X", red_x), ("STAGED", 3))
    )
    kernel = Launch.of(key, (*runs_of(result, run), result.planes), [struct.pack("i", red_y)], _WORK)
    step = Dispatch(kernel, (0,), (1,), Footprint((_WINDOW,), runs_per_step(result, run)), has_epilogue=True)
    return Plan((source, result), (step,), (1,))
