"""From per-pixel steps to one kernel: pixel.comp, or the filter or warp whose store they join.

A formula is GLSL for the bits of one element of a result, over shaders/include/formulas.glsl. Its fields:

    {0}, {1}, ...    the bits of the same element of an input
    {0:2}            if it `mixes`: the bits of channel 2, or of any expression's, in the same pixel
    {channel}        the element's channel
    {n}, {y}, {x}    its image, its row and its column
    {k}              where its step's values start in `constants`
    {table}          the number of the input that is its table
    {plane}, {row}   where its channel is in a table of its "own"

Without mixing, a run is so many elements of a plane, whatever their channels. With it, a run is so many
pixels with all their channels, and the grid has a plane for each image.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from vkvision.plan.footprint import COLUMN_STEP, EVERYTHING, SAME_PIXELS, Footprint, Reach
from vkvision.plan.launch import LIGHT_WORK, KernelKey, Launch
from vkvision.plan.rows import ALIGNMENT, CHUNK, UNIFORM_BYTES, round_up
from vkvision.plan.spec import Spec
from vkvision.plan.steps import Dispatch, PixelOp
from vkvision.plan.strided import Mapped
from vkvision.plan.types import type_name

MAX_MIXED_CHANNELS = 16
_STORAGE_BINDINGS, _FIRST_UNIFORM = 4, 4
_WORK_PER_ELEMENT = 32
_LONGEST_RUN = 64  # elements, which an invocation holds in registers
_MAX_STAGED_CHUNKS = 8  # for each invocation, in the guaranteed 16 KiB of shared memory
_WORKGROUP = (32, 4)


class Step(NamedTuple):
    """Formulas, with the images and the values that they are for."""

    pixel_op: PixelOp
    reads: tuple[int, ...]
    writes: tuple[int, ...]
    values: bytes

    @property
    def operands(self) -> tuple[int, ...]:
        return self.reads[:-1] if self.pixel_op.table else self.reads


class _Field(NamedTuple):
    """An array in GLSL, as a field of a formula."""

    name: str
    channels: int

    def __format__(self, channel: str) -> str:
        return f"{self.name}[pixel * {self.channels} + {channel}]" if channel else f"{self.name}[i]"


class _Load(NamedTuple):
    """A variable, and the arguments of `input_span` that fill it."""

    name: str
    access: str
    start: str
    skew: str


class Expression:
    """Steps of which only the last writes to memory, perhaps after a `lead` that is a filter or a warp."""

    def __init__(
        self, images: Sequence[Spec], steps: Sequence[Step], producer: Dispatch | None = None
    ) -> None:
        self._images, self._steps, self._producer = images, steps, producer
        self._mixes = any(step.pixel_op.mixes for step in steps)
        self._made = [
            *(producer.writes if producer else ()),
            *(image for step in steps for image in step.writes),
        ]
        operands = dict.fromkeys(image for step in steps for image in step.operands)
        self._loaded = [image for image in operands if image not in self._made]
        self._tables: dict[int, list[Step]] = {}
        for step in steps:
            if step.pixel_op.table:
                self._tables.setdefault(step.reads[-1], []).append(step)
        self._stored = steps[-1].writes
        self._first = len(producer.reads) if producer else 0  # the binding of the first that is loaded
        self._reads = (*(producer.reads if producer else ()), *self._loaded, *self._tables)

        # The grid's runs are counted in rows of `_across` elements to a pixel.
        if producer:
            self._across = images[producer.writes[0]].interleaved
            self._run = COLUMN_STEP * self._across // producer.footprint.runs
        else:
            self._across = 1 if self._mixes else images[self._stored[0]].interleaved
            spans = [step.reads[-1] for step in steps if step.pixel_op.span]
            in_memory = [images[image] for image in (*self._loaded, *spans, *self._stored)]
            self._run = CHUNK // max(spec.dtype.itemsize for spec in in_memory)
            if any(step.pixel_op.is_long for step in steps):
                self._run = 4
            while (self._longest() > _LONGEST_RUN or self._chunks_stored() in (2, 4)) and self._run > 4:
                self._run //= 2

    def fits(self) -> bool:
        """Tell whether it can be one kernel."""
        if self._mixes and self._producer:
            planar = self._images[self._producer.writes[0]].planar_channels > 1
            if planar or self._run % self._across or self._longest() > _LONGEST_RUN:
                return False
        return (
            len(self._reads) + len(self._stored) <= _STORAGE_BINDINGS
            and sum(len(step.values) for step in self._steps) <= UNIFORM_BYTES
            and all(
                self._count(spec) // self._planes(spec) * spec.dtype.itemsize % 4 == 0
                for spec in (self._images[image] for image in (*self._loaded, *self._stored))
            )
        )

    def dispatch(self) -> Dispatch:
        """Return the kernel. Its values are the lead's and then each step's, unchanged."""
        launch, footprint = (
            (self._producer.launch, self._producer.footprint) if self._producer else self._bare()
        )
        options = dict(launch.key.options) | {
            "EXPRESSION": True,
            "INPUTS": len(self._reads),
            "STORES": len(self._stored),
            "LONGEST_RUN": max(self._longest(), self._run),
            "CONSTANTS_BINDING": _FIRST_UNIFORM + len(launch.value_offsets),
        }
        if "STAGED" in options:  # the lead can stage its stores
            chunks = self._chunks_stored()
            options["STAGED"] = chunks if 1 < chunks <= _MAX_STAGED_CHUNKS else None
        supplied = (*launch.key.supplied, ("expression", self._source()))
        step_x, step_y = launch.grid.step
        work = _WORK_PER_ELEMENT * self._longest() * len(self._steps) * step_x * step_y
        launch = Launch(
            launch.key._replace(options=tuple(options.items()), supplied=supplied),
            launch.grid._replace(work=launch.grid.work + work),
            launch.values + b"".join(step.values for step in self._steps),
            (*launch.value_offsets, len(launch.values)),
        )

        reaches: list[Reach] = [*footprint.reaches, *(SAME_PIXELS for _ in self._loaded)]
        spreads = [*(self._producer.spreads[: self._first] if self._producer else ())]
        spreads += [self._planes(self._images[image]) for image in self._loaded]
        for steps in self._tables.values():
            maps = tuple(step.pixel_op.reach for step in steps if step.pixel_op.reach)
            own = all(step.pixel_op.table == "own" for step in steps)
            reaches.append(Mapped(maps, self._mixes) if len(maps) == len(steps) else EVERYTHING)
            spreads.append(self._planes(self._images[steps[0].reads[0]]) if own else 0)
        spreads += [self._planes(self._images[image]) for image in self._stored]
        footprint = footprint._replace(reaches=tuple(reaches), spreads=tuple(spreads))
        unaligned = range(self._first, self._first + len(self._loaded))
        return Dispatch(launch, self._reads, self._stored, footprint, unaligned=unaligned)

    def _bare(self) -> tuple[Launch, Footprint]:
        """Return pixel.comp, as a lead that makes nothing."""
        result = self._images[self._stored[0]]
        walks = [walk for step in self._steps if step.pixel_op.reach for walk in step.pixel_op.reach.walks]
        transposes = any(walk.letter == "w" and walk.stride[1] for walk in walks)
        options = (("CHANNELS", self._across), ("RUN", self._run), ("STAGED", None))
        key = KernelKey("pixel", options, _WORKGROUP[::-1] if transposes else _WORKGROUP)
        runs = -(-result.width * self._across // self._run)
        launch = Launch.of(key, (runs, result.height, result.planes // self._planes(result)), (), LIGHT_WORK)
        return launch._replace(value_offsets=()), Footprint((), COLUMN_STEP * self._across // self._run)

    def _count(self, spec: Spec) -> int:
        """Return an image's elements in a run."""
        return self._run // self._across * spec.channels if self._mixes else self._run

    def _planes(self, spec: Spec) -> int:
        """Return the planes that those lie in."""
        return spec.planar_channels if self._mixes else 1

    def _chunks_stored(self) -> int:
        """Return the most that a run fills of a row of a result."""
        results = (self._images[image] for image in self._stored)
        return max(self._count(spec) // self._planes(spec) * spec.dtype.itemsize for spec in results) // CHUNK

    def _longest(self) -> int:
        return max(self._count(self._images[image]) for image in (*self._loaded, *self._made))

    def _source(self) -> str:
        names = {image: f"v{number}" for number, image in enumerate((*self._loaded, *self._made))}

        tables = {image: n for n, image in enumerate(self._tables, self._first + len(self._loaded))}

        def access(image: int) -> str:
            spec, planes = self._images[image], self._planes(self._images[image])
            return f"{type_name(spec.dtype)}, {self._count(spec) // planes}, {spec.interleaved}, {planes}"

        loads = []
        for number, image in enumerate(self._loaded, self._first):
            start = f"uvec3(plane_index() * {self._planes(self._images[image])}, at.y, 0)"
            loads.append(_Load(names[image], f"{number}, {access(image)}", start, f"skew_of({number})"))
        lines, offset = [], 0
        if self._producer:
            given = zip(self._producer.writes, ("first", "second"), strict=False)
            lines += [f"Unpacked {names[image]} = {parameter};" for image, parameter in given]

        for step in self._steps:
            operands = [_Field(names[image], self._images[image].channels) for image in step.operands]
            table = tables.get(step.reads[-1]) if step.pixel_op.table else None
            for code, image in zip(step.pixel_op.codes, step.writes, strict=True):
                spec, name = self._images[image], names[image]
                first = f"int({offset // CHUNK} + OPAQUE_ZERO)" if self._producer else offset // CHUNK
                fields = {"k": first, "table": table, **self._position(spec)}
                if load := self._span(step, f"{name}_span", fields):
                    loads.append(load)
                    code = f"{load.name}[{'pixel' if step.pixel_op.mixes else 'i'}]"
                lines += [
                    f"Unpacked {name};",
                    f"[[unroll]] for (uint i = 0; i < {self._count(spec)}; i++) {{",
                    f"    uint pixel = i / {spec.interleaved * self._planes(spec)};",
                    f"    {name}[i] = {code.format(*operands, **fields)};",
                    "}",
                ]
            offset += len(step.values)
        lines += [
            f"store_run({n}, {access(image)}, at, {names[image]});" for n, image in enumerate(self._stored)
        ]
        head = '#include "formulas.glsl"\nvoid evaluate(ivec2 at, Unpacked first, Unpacked second) {'
        return "\n    ".join([head, *_loading(loads), *lines]) + "\n}"

    def _span(self, step: Step, name: str, fields: Mapping[str, object]) -> _Load | None:
        """Return the load of a whole run that does a step's work, if there is one."""
        if not step.pixel_op.span:
            return None
        source, result = self._images[step.reads[-1]], self._images[step.writes[0]]
        count, size = self._count(result) * source.interleaved // result.interleaved, source.dtype.itemsize
        if self._planes(result) > 1 or count * size % 4:
            return None
        access = f"{fields['table']}, {type_name(source.dtype)}, {count}, {source.interleaved}, 1"
        return _Load(name, access, f"{step.pixel_op.span.format(**fields)} * uvec3(1, 1, {size})", "0")

    def _position(self, spec: Spec) -> dict[str, str]:
        """Return the fields that say where element i of a run belongs."""
        count, planar = spec.channels, spec.planar_channels > 1
        if planar and not self._mixes:
            channel = f"(plane_index() % {count})"
        elif self._count(spec) % count == 0:
            channel = f"(i % {count})"
        else:  # in this form, the compiler sees which elements share their constants
            channel = f"((uint(at.x) * {self._run} % {count} + i % {count}) % {count})"
        plane = f"plane_index() * {count} + {channel}" if planar and self._mixes else "plane_index()"
        image = f"(plane_index() / {count})" if planar and not self._mixes else "plane_index()"
        column = f"(uint(at.x) * {self._count(spec)} + i) / {spec.interleaved * self._planes(spec)}"
        place = {"n": image, "y": "uint(at.y)", "x": f"min({column}, geometry.images[INPUTS].width - 1)"}
        return {"channel": channel, "plane": plane, "row": "0" if planar else channel} | place


def _loading(loads: Sequence[_Load]) -> list[str]:
    """One branch holds all the loads, so that they are in flight together."""
    if not loads:
        return []
    lines = [
        f"Unpacked {name}; uvec3 {name}_at = {start} + uvec3(0, 0, {skew});" for name, _, start, skew in loads
    ]
    bytes_in = " | ".join(f"{load.name}_at.z" for load in loads)
    for opening, aligned in ((f"if (({bytes_in}) % 16 == 0) {{", "true"), ("} else {", "false")):
        lines.append(opening)
        lines += [
            f"    {name} = input_span({access}, at.x, {name}_at, {aligned}, {skew});"
            for name, access, _, skew in loads
        ]
    return [*lines, "}"]


def pixel_dispatch(images: Sequence[Spec], pixel_op: PixelOp, values: bytes = b"") -> Dispatch:
    """Describe a step whose outputs are the last of the images, and whose inputs are the others."""
    inputs = len(images) - len(pixel_op.codes)
    padded = values.ljust(round_up(len(values), ALIGNMENT), b"\0")
    step = Step(pixel_op, tuple(range(inputs)), tuple(range(inputs, len(images))), padded)
    return Expression(images, [step]).dispatch()._replace(pixel_op=pixel_op)
