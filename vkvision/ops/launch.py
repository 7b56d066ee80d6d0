"""What every kernel's launch has in common: the options of shaders/include/, and a grid of runs."""

from collections.abc import Mapping
from functools import cache

from vkvision.device.capabilities import Capabilities
from vkvision.graph.footprint import Window
from vkvision.kernels.library import Variant
from vkvision.kernels.sources import Supplied
from vkvision.ops.edges import Edge
from vkvision.runtime.grid import LIGHT_WORK, Launch
from vkvision.runtime.spec import DType, Spec

# By numpy's kind and size. Only copies take the last two, and to a copy only the size matters.
_TYPE_NAMES = {
    "u1": "U8",
    "u2": "U16",
    "i2": "S16",
    "i4": "S32",
    "f2": "FP16",
    "f4": "FP32",
    "i1": "U8",
    "u4": "S32",
}
SQUARISH_WORKGROUPS = ((32, 4), (16, 8), (8, 16))
_WORKGROUPS = ((32, 4), (16, 8), (8, 16), (128, 1), (16, 4), (32, 8), (8, 32))


@cache
def type_name(dtype: DType) -> str:
    """Return what shaders/include/types.glsl calls a type."""
    return _TYPE_NAMES[f"{dtype.kind}{dtype.itemsize}"]


def run_length(*dtypes: DType) -> int:
    """Return the elements in a shader's default run: 16 bytes of the widest type."""
    return 16 // max(dtype.itemsize for dtype in dtypes)


def pixel_run_length(spec: Spec) -> int:
    """Return the elements in a run of about four whole pixels, which makes one to four whole words."""
    group = spec.interleaved if spec.interleaved <= 4 else 1  # GROUP of shaders/include/types.glsl
    group_bytes = group * spec.dtype.itemsize
    return group * (4 if group_bytes <= 4 else 2 if group_bytes <= 8 else 1)


def runs_of(spec: Spec, run: int) -> tuple[int, int]:
    """Return how many runs of `run` elements an image has in a row, and how many rows."""
    return -(-spec.row_elements // run), spec.height


def halo_runs(source: Spec, run: int, window: Window) -> int:
    """Return how many runs a window reaches to the left and to the right together."""
    return sum(-(-reach[0] * source.interleaved // run) for reach in (window.before, window.after))


def tile_bytes(source: Spec, run: int, window: Window, workgroup: tuple[int, int], rows: int) -> int:
    """Return the shared memory that shaders/include/tile.glsl takes."""
    height = workgroup[1] * rows + window.before[1] + window.after[1]
    return (workgroup[0] + halo_runs(source, run, window)) * height * run * source.dtype.itemsize


def kind_of(kernel: str, source: Spec, *details: object) -> str:
    """Return the name under which a kernel is tuned. Sizes, borders and values make no difference to it."""
    return " ".join(map(str, (kernel, source.dtype, f"C={source.interleaved}", *details)))


def workgroups(capabilities: Capabilities) -> list[tuple[int, int]]:
    """Return the workgroup sizes that are worth trying."""
    return [(x, y) for x, y in _WORKGROUPS if x * y <= capabilities.max_invocations]


def tuned_workgroup(
    capabilities: Capabilities, kind: str, default: tuple[int, int] = (32, 4)
) -> tuple[int, int]:
    """Return the workgroup size for a kernel that has nothing else to tune."""
    return capabilities.tuning.choose(kind, default, lambda: workgroups(capabilities))


def launch(
    kernel: str,
    source: Spec,
    edge: Edge,
    *,
    options: Mapping[str, object],
    extent: tuple[int, int],
    workgroup: tuple[int, int],
    rows: int = 1,
    work: int = LIGHT_WORK,
    params: bytes = b"",
    tables: tuple[bytes, ...] = (),
    supplied: Supplied = (),
) -> Launch:
    """Describe a kernel that reads `source` and covers `extent` (runs, rows), `rows` to an invocation.

    `work` is a rough count of one run's instructions. `params` is uniform binding 4, the border's values
    are 5, and `tables` follow.
    """
    common = {f"DATA_TYPE_{type_name(source.dtype)}": True, "CHANNELS": source.interleaved, edge.option: True}
    variant = Variant(kernel, (*common.items(), ("ROWS", rows), *options.items()), workgroup, supplied)
    return Launch.of(variant, (*extent, source.planes), (params, edge.table(source), *tables), work, rows)
