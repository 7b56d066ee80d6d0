"""Exact percentiles, by a radix select. See shaders/statistics/searches.glsl."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vkvision.ops.kit import (
    COLUMN_STEP,
    WHOLE_ROWS,
    Bound,
    Capabilities,
    Decoder,
    Dispatch,
    Footprint,
    KernelKey,
    Late,
    Launch,
    Plan,
    Slot,
    Spec,
    Symbol,
    apply,
    check,
    operator,
    plain_spec,
    type_name,
)
from vkvision.ops.statistics.counts import count_bytes
from vkvision.ops.statistics.on_device import numbers_of, word_at
from vkvision.ops.statistics.selection import Selection, describe_steps, statistic_of

_MAX_PERCENTILES = 1024  # which fill a uniform binding
_SHARE = np.dtype([("share", np.float64), ("place", np.uint64)])
_WORK = 1 << 13


@operator("image", "mask", returns="statistic", volumes=True)
def percentile(
    image: check.ImageLike, q: ArrayLike, *, mask: check.ImageLike | None = None, ignore_nan: bool = False
) -> Any:
    """Return percentiles of each image and channel: numpy's linear ones, of the pixels as float64.

    Parameters
    ----------
    image : array or Tensor of bool, uint8, uint16, int16, int32, float16 or float32
    q : number from 0 to 100, or a list of up to 1024
    mask : array or Tensor of bool or of integers, optional
        Only the pixels at which it is not 0 take part. If none does, the result is NaN.
    ignore_nan : bool
        Leave NaNs out. Otherwise one makes the result NaN.

    Returns
    -------
    A float64, or an array of them, with the axis of `q` and then the image's axes n and c

    Examples
    --------
    >>> percentile(np.array([[10, 40, 20, 30]], np.uint8), [0, 50, 90])
    array([10., 25., 37.])
    """
    selection, (several, shares) = Selection.of(image, mask, ignore_nan), _shares(q)
    source = selection.image.spec
    decoder = Decoder(
        "percentile", partial(_read, source, several), None, partial(_on_device, source, several)
    )
    return statistic_of(selection, _select, (several, shares), decoder, _describe)


def _check_shape(name: str, shape: tuple[int, ...]) -> None:
    if len(shape) > 1 or not all(1 <= size <= _MAX_PERCENTILES for size in shape):
        raise ValueError(f"{name} must be a number, or a list of 1 to {_MAX_PERCENTILES}, got shape {shape}")


def _shares(q: object) -> Bound:
    """Return the shape of `q`, and the values of percentile.comp."""
    given = check.values("q", q, _check_shape).array()
    if not ((given >= 0) & (given <= 100)).all():
        raise ValueError(f"q must be from 0 to 100, got {q!r:.80}")
    shares, order = np.empty(given.size, _SHARE), given.ravel().argsort()
    shares["share"], shares["place"] = given.ravel()[order] / 100, order.argsort()
    return given.shape, shares.tobytes()


def _read(source: Spec, several: tuple[int, ...], results: NDArray[np.int32]) -> Any:
    values = (
        np.asarray(results).view(np.float64)[..., 0].reshape(source.statistic_planes * source.interleaved, -1)
    )
    return values.T.copy().reshape((*several, *source.per_image_and_channel))[()]


def _on_device(
    source: Spec, several: tuple[int, ...], results: Symbol, _member: int | None, _as_float: bool
) -> Symbol:
    def code(plane: str, channel: str) -> str:
        return word_at("4 * {y} + 2", channel, plane)

    return numbers_of(results, source, np.dtype(np.float32), code, several)


def _select(selection: Selection, _several: tuple[int, ...], shares: bytes) -> Symbol:
    source, count = selection.image.spec, len(shares) // _SHARE.itemsize
    searches: Symbol | None = None
    for shift in reversed(range(0, 8 * source.dtype.itemsize, 8)):
        inputs = [count_bytes(selection, searches, shift), *([searches] if searches else [])]
        table = plain_spec(
            np.dtype(np.int32), source.statistic_planes, source.interleaved, count, 8 if shift else 4
        )
        options = {
            "FIRST": not searches,
            "LAST": not shift,
            f"DATA_TYPE_{type_name(source.dtype)}": not shift,
        }
        key = KernelKey("percentile", tuple(each for each in options.items() if each[1]), (32, 1))
        kernel = Launch.of(key, (count, table.height, table.planes), [shares], _WORK)
        reads, last = tuple(range(len(inputs))), len(inputs)
        step = Dispatch(kernel, reads, (last,), Footprint((WHOLE_ROWS,) * last, COLUMN_STEP, reduction=True))
        searches = apply(Plan((*(each.spec for each in inputs), table), (step,), (last,), reads), *inputs)
    assert searches
    return searches


def _describe(capabilities: Capabilities, *given: Any) -> Plan:
    plan, (_, _, (several, _)) = describe_steps(capabilities, *given), given[-1]
    slots = tuple(Slot("values", n) for n, key in enumerate(plan.kernels()) if key.name == "percentile")

    def bind(q: object) -> Bound:
        shape, shares = _shares(q)
        return shape, *[shares] * len(slots)

    return plan._replace(late=Late(("q",), bind, several, slots))
