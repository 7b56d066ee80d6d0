"""The steps that find a mask's objects and tally them. See shaders/objects/segments.glsl."""

import struct
from typing import Literal, NamedTuple

from vkvision.ops.kit import (
    LINE,
    Capabilities,
    Launch,
    Plan,
    Spec,
    Steps,
    check_numbered,
    from_all_of,
    kernel,
    runs_of,
    source_options,
    table_spec,
    volume_option,
)
from vkvision.ops.objects.arguments import INT32

_STRIP = 32
_STRIP_WORK, _JOIN_WORK = 4096, 16384  # a strip may have a segment for each of its pixels


class Tally(NamedTuple):
    """What an object is, and what is kept of it: by default its label."""

    connectivity: int
    of: Literal["AREA", "BORDER"] | None = None
    pixels: Literal["INVERTED", "EQUAL"] | None = None
    enough: int = 0  # an area

    def options(self, mask: Spec) -> dict[str, object]:
        """Return those that the shaders share."""
        return {"EQUAL": self.pixels == "EQUAL", **volume_option(mask)}

    def params(self, mask: Spec) -> bytes:
        """Return the shaders' values."""
        return struct.pack("5I", self.enough, mask.width, mask.depth * mask.height, mask.height, mask.depth)


def describe_forest(_: Capabilities, mask: Spec, tally: Tally) -> Plan:
    """Plan the strips and the nodes, and for labels their count too."""
    check_numbered("mask", mask)
    planes, rows = mask.statistic_planes, mask.depth * mask.height
    steps, count = Steps(mask), rows * -(-mask.width // _STRIP)
    nodes_per_row = mask.width if tally.pixels == "EQUAL" else -(-mask.width // 2)
    strips = steps.image(table_spec(planes, count, 4))
    nodes = steps.image(table_spec(planes, 1 + rows * nodes_per_row, 2))

    def launch(name: str, options: dict[str, object], work: int = _STRIP_WORK, runs: int = count) -> Launch:
        return kernel(name, tally.options(mask) | options, (runs, 1, planes), tally.params(mask), work, LINE)

    read = source_options(mask)
    steps.add(launch("find_segments", read | {"INVERTED": tally.pixels == "INVERTED"}), [0], [strips, nodes])
    steps.add(
        launch("join_segments", read | {"CONNECTIVITY": tally.connectivity}, _JOIN_WORK), [0, strips], [nodes]
    )
    steps.add(launch("tally_segments", {tally.of: True} if tally.of else {}), [strips], [nodes])
    if tally.of:
        return steps.plan(strips, nodes)

    groups = -(-count // LINE[0])
    sums, total = (steps.image(table_spec(planes, entries)) for entries in (groups, 1))
    adding = launch("number_objects", {"ADD_UP": True}, _STRIP_WORK + groups, LINE[0])
    steps.add(launch("number_objects", {"COUNT": True}), [], [strips, nodes, sums])
    steps.add(adding, [], [strips, nodes, sums, total])
    steps.add(launch("number_objects", {}), [], [strips, nodes, sums])
    return steps.plan(strips, nodes, total)


def describe_painting(_: Capabilities, strips: Spec, nodes: Spec, mask: Spec, tally: Tally) -> Plan:
    """Plan an image of each pixel's tally."""
    result = from_all_of(mask, INT32)
    launch = kernel(
        "paint_objects", tally.options(mask), (*runs_of(result, 4), mask.planes), tally.params(mask)
    )
    return Steps(strips, nodes).ending_in(launch, (0, 1), result, 4)
