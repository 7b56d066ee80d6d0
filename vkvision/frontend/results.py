"""From a plan's outputs to what a call returns."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from vkvision.frontend.arguments import snapshot
from vkvision.frontend.tape import Source
from vkvision.frontend.trees import leaves_of, map_leaves


class Output(NamedTuple):
    """What becomes of one of a plan's outputs."""

    target: int | None  # the leaf that it is written to
    is_tensor: bool
    is_statistic: bool


class Pick:
    """Stands for an output; or for the statistic in it, or for one member of that."""

    __slots__ = ("decode", "member", "output")

    def __init__(
        self, output: int, decode: Callable[[Any], Any] | None = None, member: int | None = None
    ) -> None:
        self.output, self.decode, self.member = output, decode, member


class Results(NamedTuple):
    """A call's outputs, and its result as a tree with Picks and Sources among its leaves."""

    outputs: list[Output]
    tree: Any
    constants: list[Any]  # the sources after the leaves

    @property
    def targets(self) -> list[int]:
        return [output.target for output in self.outputs if output.target is not None]

    def assemble(self, images: Sequence[Any], leaves: Sequence[Any]) -> Any:
        """Return the result, given an image for each output. Each statistic is decoded once."""
        decoded: dict[int, Any] = {}

        def value_of(leaf: Any) -> Any:
            if type(leaf) is Source:
                own = leaf.index < len(leaves)
                return leaves[leaf.index] if own else snapshot(self.constants[leaf.index - len(leaves)])
            if type(leaf) is not Pick:
                return snapshot(leaf)
            if leaf.decode is None:
                image = images[leaf.output]
                is_number = (
                    type(image) is np.ndarray and not image.ndim and self.outputs[leaf.output].target is None
                )
                return image[()] if is_number else image
            if leaf.output not in decoded:
                decoded[leaf.output] = leaf.decode(images[leaf.output])
            return decoded[leaf.output] if leaf.member is None else decoded[leaf.output][leaf.member]

        return map_leaves(value_of, self.tree)

    def detach(
        self, images: Sequence[Any], targets: Sequence[Any], leaves: Sequence[Any]
    ) -> tuple[list[Any], list[Any]]:
        """Return the arguments of `assemble`, with copies of the call's own images that it would return."""
        images, leaves, returned = list(images), list(leaves), leaves_of(self.tree)
        for output in {leaf.output for leaf in returned if type(leaf) is Pick}:
            if targets[output] is not None:
                images[output] = snapshot(images[output])
        for index in {leaf.index for leaf in returned if type(leaf) is Source and leaf.index < len(leaves)}:
            leaves[index] = snapshot(leaves[index])
        return images, leaves

    def assembler(self) -> Callable[[list[Any], list[Any]], Any] | None:
        """Return `assemble`, or a quicker equal for the usual trees. None stands for the first output."""
        tree, kind = self.tree, type(self.tree)
        if kind is Pick and tree.member is None:
            decode = tree.decode
            return (lambda images, _: decode(images[0])) if decode else None
        items = tree if isinstance(tree, tuple | list) else [None]
        in_order = [leaf.output if type(leaf) is Pick and not leaf.decode else None for leaf in items]
        if in_order == list(range(len(self.outputs))):
            make = getattr(kind, "_make", kind)
            return lambda images, _: make(images)
        return self.assemble
