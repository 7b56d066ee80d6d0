"""Between the subsampled YUV formats and images with three channels in every pixel."""

from typing import NamedTuple

from vkvision.ops.kit import (
    COLUMN_STEP,
    SAME_PIXELS,
    Box,
    Dispatch,
    Footprint,
    KernelKey,
    Launch,
    Plan,
    Reach,
    Region,
    Spans,
    Spec,
    runs_of,
)

FORMATS = {"nv12": 1, "nv21": 1, "i420": 1, "yuyv": 2, "uyvy": 2}  # with the channels of their arrays

_PIXELS = 16  # in a run that is unpacked
_WORK = 2048


class _ChromaRows(NamedTuple):
    """The reach into a plane of chroma, which starts after so many rows of its own length."""

    before: int
    halves: bool  # its rows are half the buffer's, and lie two to one of those

    def reads(self, box: Box, source: Spec) -> Spans:
        first, last = (self.before + row // 2 >> self.halves for row in (box.rows[0], box.rows[-1]))
        columns = (
            range(source.width)
            if self.halves
            else range(box.columns.start, min(box.columns.stop, source.width))
        )
        return [range(first, last + 1)], [columns]


class _PackedRows(NamedTuple):
    """The reach of a buffer in 4:2:0 into the image that it is made from."""

    halves: bool

    def reads(self, box: Box, source: Spec) -> Spans:
        (start, stop), height, width = (box.rows.start, box.rows.stop), source.height, source.width
        step = 4 if self.halves else 2
        chroma = [(step * (start - height) - skip, step * (stop - height) - skip) for skip in (0, height)]
        rows = [range(max(first, 0), min(end, height)) for first, end in ((start, stop), *chroma)]
        left, right = box.columns.start, min(box.columns.stop, width)
        if self.halves and stop > height:
            skip = width * (2 * left >= width)
            in_one_half = start >= height and 2 * right - skip <= width
            left, right = (2 * left - skip, 2 * right - skip) if in_one_half else (0, width)
        return [span for span in rows if span], [range(left, right)]


def _check_size(spec: Spec, name: str, rows_step: int) -> None:
    if spec.width % 2 or spec.height % rows_step or spec.planar_channels > 1:
        rows = f" and a multiple of {rows_step} rows" if rows_step > 1 else ", with its channels last"
        raise ValueError(
            f"image must have an even width{rows} for {name!r}, got {spec.layout} of shape {spec.shape}"
        )


def _launch(
    kernel: str, name: str, result: Spec, run: int, options: dict[str, object], values: bytes = b""
) -> Launch:
    key = KernelKey(kernel, ((name.upper(), True), ("RUN", run), *options.items()))
    return Launch.of(key, (*runs_of(result, run), result.planes), (values,), _WORK)


def _valid(source: Spec, result: Spec) -> Spec:
    return result._replace(valid=result.whole if source.valid == source.whole else Region(0, 0, 0, 0))


def describe_unpacking(source: Spec, name: str) -> Plan:
    """Plan the image of Y, U and V that a buffer holds. Chroma is repeated."""
    _check_size(source, name, 1 if FORMATS[name] == 2 else 3)
    height = source.height if FORMATS[name] == 2 else source.height // 3 * 2
    result = source.resized(height, source.width).with_channels(1).with_channels(3)
    reaches: list[Reach] = [SAME_PIXELS]
    if name == "i420":
        reaches += [_ChromaRows(2 * height + skipped, True) for skipped in (0, height // 2)]
    elif FORMATS[name] == 1:
        reaches.append(_ChromaRows(height, False))
    options: dict[str, object] = {"CHANNELS": 3, "INPUTS": len(reaches), "STAGED": 3}
    kernel = _launch("unpack_yuv", name, result, 3 * _PIXELS, options)
    footprint = Footprint(tuple(reaches), COLUMN_STEP // _PIXELS)
    step = Dispatch(kernel, (0,) * len(reaches), (1,), footprint, has_epilogue=True)
    return Plan((source, _valid(source, result)), (step,), (1,))


def describe_packing(source: Spec, name: str, matrix: bytes) -> Plan:
    """Plan the buffer of an image whose channels a matrix makes Y, U and V. Chroma is averaged."""
    channels = FORMATS[name]
    _check_size(source, name, 1 if channels == 2 else 2)
    height = source.height if channels == 2 else source.height // 2 * 3
    result = source.resized(height, source.width).with_channels(1).with_channels(channels)
    together = channels == 1 and (name != "i420" or source.width % 16 == 0)
    covered = result._replace(height=source.height // 2) if together else result
    kernel = _launch(
        "pack_yuv", name, covered, 16, {"CHANNELS": source.interleaved, "TOGETHER": together}, matrix
    )
    reach = SAME_PIXELS if channels == 2 else _PackedRows(name == "i420")
    footprint = Footprint((reach,), channels, options=(("IN_TILE", True),) * together)
    return Plan((source, _valid(source, result)), (Dispatch(kernel, (0,), (1,), footprint),), (1,))
