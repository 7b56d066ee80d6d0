"""What every kernel's launch has in common: the options of shaders/include/, and a grid of runs."""

from collections.abc import Mapping

from vkvision.device.capabilities import Capabilities
from vkvision.ops.borders import Border
from vkvision.plan.footprint import Window
from vkvision.plan.launch import LIGHT_WORK, Grid, KernelKey, Launch, Supplied
from vkvision.plan.spec import MAX_SIDE, Spec
from vkvision.plan.types import DType, type_name

SQUARISH_WORKGROUPS = ((32, 4), (16, 8), (8, 16))
_WORKGROUPS = ((32, 4), (16, 8), (8, 16), (128, 1), (16, 4), (32, 8), (8, 32))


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


def line_launch(
    kernel: str,
    options: Mapping[str, object],
    workgroup: tuple[int, int],
    axis: int,
    lines: tuple[int, int],
    work: int,
) -> Launch:
    """Describe a kernel with one workgroup along an axis (0: x, 1: y), for (`lines`, planes) of `work` each.

    Along that axis, the grid counts pixels.
    """
    step = (MAX_SIDE, workgroup[1]) if axis == 0 else (workgroup[0], MAX_SIDE)
    extent = (1, *lines) if axis == 0 else (lines[0], 1, lines[1])
    grid = Grid((0, 0, 0), step, work * workgroup[1 - axis]).over(*map(range, extent))
    return Launch(KernelKey(kernel, tuple(options.items()), workgroup), grid, b"", ())


def source_options(source: Spec) -> dict[str, object]:
    """Return the options of shaders/include/types.glsl for an input."""
    return {f"DATA_TYPE_{type_name(source.dtype)}": True, "CHANNELS": source.interleaved}


def volume_option(source: Spec) -> dict[str, object]:
    """Return the option of a shader that takes images and volumes."""
    return {"VOLUME": True} if source.is_volume else {}


def launch(
    kernel: str,
    source: Spec,
    border: Border,
    *,
    planes: int | None = None,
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
    are 5, and `tables` follow. The grid has the source's `planes` by default.
    """
    common = source_options(source) | {border.option: True}
    key = KernelKey(kernel, (*common.items(), ("ROWS", rows), *options.items()), workgroup, supplied)
    uniforms = (params, border.table(source), *tables)
    return Launch.of(key, (*extent, planes or source.planes), uniforms, work, rows)
