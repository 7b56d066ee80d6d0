"""Matching binary descriptors by brute force. See nearest.comp."""

import struct
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vkvision.ops.features.point_lists import as_list, list_from_host, members_of
from vkvision.ops.kit import (
    CHUNK,
    LIGHT_WORK,
    Capabilities,
    Constant,
    Decoder,
    Plan,
    Spec,
    Statistic,
    Steps,
    Symbol,
    axes_of,
    by_workgroup,
    check,
    kernel,
    known_shape,
    operator,
    round_up,
    statistic,
    table_spec,
)
from vkvision.ops.matching.orb import KeypointReader, Keypoints

_MAX_COUNT, _MAX_BYTES = 1 << 20, 64
_NO_DISTANCE = 1023
_LANES, _PAIR_WORK = 64, 16  # the latter for a chunk


class Matches(NamedTuple):
    """Pairs of indices into `a` and `b`, and their distances. For a batch, each is a list."""

    pairs: Any
    distances: Any


@dataclass(frozen=True)
class _Reader:
    """Decodes the lists of nearest.comp, and applies the ratio test of Lowe (2004)."""

    ratio: float | None
    is_batch: bool

    def __call__(self, lists: Any) -> Matches:
        return Matches(*members_of(lists, self._one, self.is_batch))

    def _one(self, entries: NDArray[np.int32]) -> Matches:
        nearest, distances, seconds, kept = entries.T.copy()
        if self.ratio is not None:
            kept &= (distances < self.ratio * seconds) | (seconds == _NO_DISTANCE)
        pairs = np.empty((len(own := kept.nonzero()[0]), 2), np.int32)
        pairs[:, 0], pairs[:, 1] = own, nearest.take(own)
        return Matches(pairs, distances.take(own))


@operator(returns="points")
def match(a: ArrayLike, b: ArrayLike, *, ratio: float | None = 0.75, cross_check: bool = False) -> Matches:
    """For each descriptor of `a`, find the one of `b` that differs from it in the fewest bits.

    Of several that are equally near, the first counts.

    Parameters
    ----------
    a, b : uint8 of shape (N, 32), or lists of those for a batch
        Each may have up to 2**20 descriptors, or none, and descriptors may have up to 64 bytes. In a pipeline
        they may be those that `orb` has found.
    ratio : number above 0 and at most 1, or None
        A match is kept only if its distance is less than this share of the next best one's. None keeps all.
    cross_check : bool
        Keep a match only if each of the two is the nearest to the other.

    Returns
    -------
    The named tuple (pairs, distances): int32 indices into `a` and `b` of shape (N, 2), in the order of `a`,
    and the int32 numbers of bits that differ. For a batch, each is a list.

    Examples
    --------
    >>> match(np.array([[1, 0], [255, 7]], np.uint8), np.array([[255, 6], [0, 0]], np.uint8)).pairs.tolist()
    [[0, 1], [1, 0]]
    """
    share = None if ratio is None else check.positive("ratio", ratio)
    if share and share > 1:
        raise ValueError(f"ratio must be at most 1, or None, got {ratio!r}")
    both, forms = {"a": a, "b": b}, [_form("a", a), _form("b", b)]
    lengths, counts = ({*each} - {0} for each in zip(*forms, strict=True))
    if len(lengths) > 1:
        raise ValueError(
            f"a and b must have descriptors of one length, got {forms[0][0]} and {forms[1][0]} bytes"
        )
    if len(counts - {1}) > 1:
        raise ValueError(f"a and b must be batches of one length, got {forms[0][1]} and {forms[1][1]}")
    length = max(lengths, default=1)
    lists: list[Symbol] = [
        given.image
        if isinstance(given, Statistic)
        else list_from_host(_listed, (name, length, form), given, name)
        for (name, given), form in zip(both.items(), forms, strict=True)
    ]
    arguments = (round_up(length, CHUNK) // CHUNK, check.flag("cross_check", cross_check))
    return Matches(
        *statistic(_describe, lists, arguments, Decoder("match", _Reader(share, bool(counts)), Matches))
    )


def _form(name: str, given: Any) -> tuple[int, int]:
    """Return the bytes of a descriptor and the images of a batch. Either is 0 if there is none."""
    if isinstance(given, Statistic):
        reader = given.decoder.decode
        if not isinstance(reader, KeypointReader) or given.member != Keypoints._fields.index("descriptors"):
            raise TypeError(f"{name} must be descriptors, got another result of {given.decoder.name}")
        return 32, given.image.spec.planes * reader.is_batch
    if isinstance(given, Keypoints):
        raise TypeError(f"{name} must be descriptors, got the whole result of orb; pass its `descriptors`")
    is_batch = isinstance(given, list | tuple) and axes_of(given) == 3
    shapes = [known_shape(each) or () for each in (given if is_batch else [given])]
    lengths = {shape[1:] for shape in shapes if shape != (0,)} or {(0,)}
    length, *more = lengths.pop() or (-1,)
    if lengths or more or not 0 <= length <= _MAX_BYTES or max(shapes)[0] > _MAX_COUNT:
        raise ValueError(
            f"{name} must have shape (N, bytes), with N up to 2**20 and one length up to {_MAX_BYTES}, "
            f"got {', '.join(map(str, shapes[:4]))}"
        )
    return length, len(shapes) * is_batch


def _listed(name: str, length: int, form: tuple[int, int], given: Any) -> Constant | None:
    if _form(name, given) != form:
        return None
    planes = []
    for each in given if form[1] else [given]:
        rows = check.values(name, each, lambda *_: None).array().reshape(-1, length)
        if rows.size and rows.dtype != np.uint8 and (rows.dtype.kind not in "iu" or np.any(rows >> 8)):
            raise TypeError(f"{name} must hold bytes, from 0 to 255, got {rows.dtype}")
        planes.append(np.zeros((len(rows), round_up(length, CHUNK)), np.uint8))
        planes[-1][:, :length] = rows
    return as_list(planes)


def _describe(_: Capabilities, a: Spec, b: Spec, chunks: int, cross_check: bool) -> Plan:
    steps, planes = Steps(a, b), max(a.planes, b.planes)

    def add(*reads: int) -> int:
        own, other = steps.images[reads[0]], steps.images[reads[1]]
        found = steps.image(table_spec(planes, own.width, 4)._replace(most=own.most))
        params = struct.pack("4I", own.planes, other.planes, own.interleaved // 4, other.interleaved // 4)
        options = {"CHUNKS": chunks, "INPUTS": len(reads), "MUTUAL": len(reads) > 2}
        work = LIGHT_WORK + _PAIR_WORK * chunks * (other.most or other.width) // _LANES
        launch = kernel("nearest", options, (1, 1, planes), params, work, (_LANES, 1))
        steps.add(by_workgroup(launch, 1), reads, [found], along=reads[0])
        return found

    return steps.plan(add(0, 1, add(1, 0)) if cross_check else add(0, 1))
