"""Gray reconstruction. See shaders/objects/reconstruct.comp."""

import struct
from typing import Any

from vkvision.ops.kit import (
    Capabilities,
    DType,
    Formula,
    Launch,
    Plan,
    Spec,
    Steps,
    Symbol,
    Term,
    check,
    check_numbered,
    formula,
    from_all_of,
    kernel,
    operator,
    plain_spec,
    run,
    runs_of,
    table_spec,
    type_name,
    volume_option,
    word,
)
from vkvision.ops.objects.arguments import INT32, Connectivity, connectivity_of, gray_image

_ROWS, _WORK = 4, 1024
_SIGN = "0x80000000u"


@operator("seed", "mask", volumes=True)
def reconstruct(
    seed: check.ImageLike, mask: check.ImageLike, *, connectivity: Connectivity = 1, out: check.Out = None
) -> Any:
    """Dilate a seed again and again, but never above a mask, until it no longer changes.

    Each pixel gets the highest value that can spread to it without passing a lower pixel of the mask. A NaN
    counts as lower than any number.

    Parameters
    ----------
    seed : array or Tensor of bool, integers, float16 or float32
        It is converted to the mask's type, and clipped to the mask.
    mask : array or Tensor of bool, integers, float16 or float32
        It has one channel, and up to 2**28 pixels. The result has its type.
    connectivity : {1, 2, 3}
        With 1, pixels touch at their sides. With 2, they touch at their corners too. Voxels
        touch at their faces with 1, at their edges too with 2, and at their corners too with 3.
    out : array or Tensor, optional
        Where to put the result.

    Examples
    --------
    >>> reconstruct(np.array([[0, 7, 0, 0, 0]], np.uint8), np.array([[5, 9, 8, 2, 6]], np.uint8))
    array([[5, 7, 7, 2, 2]], dtype=uint8)
    """
    bound = gray_image("mask", mask)
    reach = connectivity_of(connectivity, bound.spec)
    both: dict[str, Any] = {
        "seed": gray_image("seed", seed, bound) if isinstance(seed, Symbol) else seed,
        "mask": bound,
    }
    seeds, levels = formula(_key_of, (), both), formula(_key_of, (), {"mask": bound})
    if seeds.shape != levels.shape:
        raise ValueError(f"seed must broadcast to the mask's shape {levels.shape}, got {both['seed'].shape}")
    return formula(_value_of, (bound.dtype,), {"mask": add_reconstruction(seeds, levels, reach)}, out)


def add_reconstruction(seeds: Symbol, levels: Symbol, connectivity: int) -> Symbol:
    """Add the steps for two images of unsigned keys. The levels are changed in place."""
    made: Symbol = run(_describe, (seeds, levels), (connectivity,), None)[0]
    return made


def key_of(bits: str, dtype: DType, nan: str) -> str:
    """Return GLSL for a uint that sorts as an element does. Floats leave 0 and ~0 free for a NaN."""
    if dtype.kind != "f":
        return f"({word(bits, dtype)} ^ {_SIGN})" if dtype.kind == "i" else f"({bits})"
    rank = f"rank_of({bits}, {type_name(dtype)})"
    return f"(is_nan({rank}, {type_name(dtype)}) ? {nan} : uint({rank}) ^ {_SIGN})"


def depth_params(source: Spec) -> bytes:
    """Return the values of neighbours.glsl."""
    return struct.pack("I", source.depth) * source.is_volume


def neighbour_work(source: Spec) -> int:
    """Return how many times as many neighbours a voxel may have as a pixel."""
    return 3 if source.is_volume else 1


def _key_of(*terms: Term) -> Formula:
    """The first is taken in the type of the last."""
    return Formula(INT32, key_of(terms[0].bits(terms[-1].kind, "saturate"), terms[-1].kind, "0u"))


def _value_of(dtype: DType, keys: Term) -> Formula:
    key, ones = keys.bits(INT32), (1 << 8 * dtype.itemsize) - 1
    if dtype.kind != "f":
        return Formula(dtype, f"(({key} ^ {_SIGN}) & {ones}u)" if dtype.kind == "i" else key)
    negative, nan = f"{_SIGN} - {key} | {ones // 2 + 1}u", 0x7E00 if dtype.itemsize == 2 else 0x7FC00000
    return Formula(dtype, f"({key} == 0 ? {nan}u : {key} < {_SIGN} ? {negative} : {key} ^ {_SIGN})")


def _describe(_: Capabilities, seeds: Spec, levels: Spec, connectivity: int) -> Plan:
    check_numbered("mask", levels)
    steps = Steps(seeds, from_all_of(levels, INT32, seeds))
    sets = steps.image(plain_spec(INT32, levels.planes, levels.height, levels.width))
    forest = steps.image(table_spec(levels.statistic_planes, 1 + levels.pixels, 2))

    def launch(options: dict[str, object]) -> Launch:
        extent, own = (*runs_of(levels, 1), levels.planes), options | volume_option(levels)
        return kernel(
            "reconstruct", own, extent, depth_params(levels), _WORK * neighbour_work(levels), rows=_ROWS
        )

    steps.add(
        launch({"OFFER": True, "CONNECTIVITY": connectivity}), [0, 1, sets], [forest], clears=[sets, forest]
    )
    steps.add(launch({"HOOK": True, "CONNECTIVITY": connectivity}), [0], [1, sets, forest])
    steps.add(launch({}), [0, 1], [sets, forest])
    steps.repeat(3, until=forest)
    return steps.plan(1)
