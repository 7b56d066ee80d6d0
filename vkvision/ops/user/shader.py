"""Operators made from users' whole compute shaders."""

import math
import os
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from vkvision.ops.kit import (
    COPYABLE_TYPES,
    INDIVISIBLE,
    LIGHT_WORK,
    MAGIC,
    Bound,
    BuildOptions,
    Capabilities,
    Dispatch,
    Grid,
    KernelKey,
    Late,
    Launch,
    Plan,
    Slot,
    Spec,
    Symbol,
    array_spec,
    build_spirv,
    check,
    operand,
    parse_dtype,
    read_source,
    reflect,
    run,
    targets_of,
)
from vkvision.ops.made import MadeOperator
from vkvision.ops.user.push_constants import PushConstants, fill_words
from vkvision.ops.user.source import check_own_bytes

Folder = str | os.PathLike[str]

_NEWEST_SPIRV = b"\x01\x03"  # that Vulkan 1.1 takes
_LOOP_TURNS = 8  # a guess, which only decides how many dispatches share a submission


def shader(
    source: str | os.PathLike[str] | bytes,
    *,
    defines: BuildOptions | None = None,
    include_dirs: Folder | Iterable[Folder] = (),
) -> Callable[..., Any]:
    """Make an operator from a whole compute shader.

    It is called as ``operator(*inputs, groups, outputs=None, out=None, fill=None, **push_constants)``, and
    returns its output, or a tuple of several. The storage bindings, in the order of their numbers, are the
    inputs and then the outputs, each densely packed. `groups` is one to three numbers of workgroups.
    `outputs` is a list of (shape, dtype); or `out` has arrays or Tensors, whose contents the shader finds.
    `fill` is a number that every output starts with, or a list with one for each.

    Parameters
    ----------
    source : str, path or bytes
        GLSL, SPIR-V for Vulkan 1.1, or a file of either. It is read now, and its includes too.
    defines : mapping, or iterable of str, optional
        Macros, as for `KernelLibrary.create_kernel`.
    include_dirs : folders
        Where includes are sought, if they are not beside the file that names them.

    Raises
    ------
    ValueError
        If the source does not compile, or has resources other than storage buffers and push constants. A
        call raises it for what the device lacks.

    Examples
    --------
    >>> scale = shader('''#version 450
    ...     layout(binding = 0) buffer In { float x[]; };
    ...     layout(binding = 1) buffer Out { float y[]; };
    ...     layout(push_constant) uniform Values { float gain; };
    ...     void main() { y[gl_WorkGroupID.x] = gain * x[gl_WorkGroupID.x]; }''')
    >>> scale(np.float32([1, 2, 3]), gain=2, groups=3, outputs=[(3, "float32")])
    array([2., 4., 6.], dtype=float32)
    """
    if isinstance(source, str) and not {"\n", "{"} & {*source}:
        source = Path(source)
    folders = [include_dirs] if isinstance(include_dirs, str | os.PathLike) else include_dirs
    name, spirv = "shader", None
    if isinstance(source, str):
        text = read_source("source", (("source", source.removeprefix("\ufeff")),), [*map(Path, folders)])
    elif isinstance(source, os.PathLike):
        name, contents = Path(source).stem, Path(source).read_bytes()
        if contents.startswith(MAGIC):
            spirv = contents
        else:
            text = read_source(Path(source), (), [*map(Path, folders)])
    elif isinstance(source, bytes | bytearray | memoryview):
        spirv = bytes(source)
    else:
        raise TypeError(
            f"source must be GLSL in a str, SPIR-V in bytes, or a path, got {type(source).__name__}"
        )
    if spirv is not None and defines:
        raise ValueError("defines are for GLSL, but source is SPIR-V, which is compiled already")
    return _from_spirv(name, build_spirv(text, defines or ()) if spirv is None else spirv)


def _from_spirv(name: str, spirv: bytes) -> Callable[..., Any]:
    checked = _Shader(name, spirv)

    # `input` and `out` are GLSL's own words, so no push constant has them.
    def body(
        *,
        input: Sequence[object] = (),
        groups: object = None,
        outputs: object = None,
        out: object = None,
        fill: object = None,
        **values: object,
    ) -> Any:
        sources = [operand(f"input[{n}]", each, COPYABLE_TYPES, array_spec) for n, each in enumerate(input)]
        specs = _output_specs(outputs, targets := targets_of(out), sources)
        checked.check_bindings(len(sources), len(specs))
        grid, packed = _groups(groups), checked.values(specs, fill, *checked.constants.in_order(values))
        if keeps := bool(targets) and fill is None:
            sources += [operand("out", target, COPYABLE_TYPES, array_spec) for target in targets]
        results = run(_describe, sources, ((checked, specs, grid, packed, keeps),), out)
        return tuple(results) if len(results) > 1 else results[0]

    body.__name__ = name
    handle = _ShaderOperator(
        body, partial(_from_spirv, name, spirv), images=(), image_lists=("input",), any_shape=True
    ).handle
    handle.name, handle.spirv = name, spirv
    return handle


class _ShaderOperator(MadeOperator):
    def bound(self, args: Any, kwargs: dict[str, Any]) -> dict[str, Any]:
        return dict(input=list(args), **kwargs) if args else kwargs


class _Shader:
    """A module whose declarations have been checked."""

    def __init__(self, name: str, spirv: bytes) -> None:
        declared = reflect(spirv)
        if spirv[6:4:-1] > _NEWEST_SPIRV:
            raise ValueError(
                f"{name} is SPIR-V {spirv[6]}.{spirv[5]}; compile it for Vulkan 1.1, which takes up to 1.3"
            )
        for each in declared.bindings:
            if each.kind != "storage buffer" or each.set:
                raise ValueError(
                    f"a shader's resources must be storage buffers in set 0, and push constants, but {name} "
                    f"has the {each.kind} {each.name!r} at set {each.set}, binding {each.number}"
                )
        check_own_bytes(declared)
        self.key = KernelKey(name, (), spirv=spirv)
        self.constants = PushConstants(declared, ("groups", "outputs", "fill", "input", "out"))
        self._bindings = declared.bindings
        work = max(LIGHT_WORK, len(spirv) // 16) * (_LOOP_TURNS if declared.loops else 1)
        self._group_work = work * math.prod(declared.workgroup)

    def check_bindings(self, inputs: int, outputs: int) -> None:
        """Check the numbers of arrays in a call."""
        if inputs + outputs != len(self._bindings):
            names = ", ".join(each.name or str(each.number) for each in self._bindings)
            raise ValueError(
                f"{self.key.name} has {len(self._bindings)} storage bindings ({names}), "
                f"got {inputs} input(s) and {outputs} output(s)"
            )
        for each in self._bindings[:inputs]:
            if each.written:
                raise ValueError(
                    f"{self.key.name} writes to binding {each.number} ({each.name}), which this call makes "
                    "an input; inputs come first, and an array that is changed in place goes in out="
                )

    def values(self, outputs: Sequence[Spec], fill: object, *constants: object) -> bytes:
        """Return a launch's values, as native/packed.hpp has them."""
        return self.constants.packed(constants) + fill_words(fill, [spec.dtype for spec in outputs])

    def grid(self, can: Capabilities, groups: tuple[int, int, int]) -> Grid:
        """Return the grid of so many workgroups."""
        if any(count > most for count, most in zip(groups, can.max_groups, strict=True)):
            raise ValueError(f"groups may be up to {can.max_groups} on this device, got {groups}")
        return Grid(groups, (1, 1), min(self._group_work, -(-can.max_work // math.prod(groups))))


def _groups(groups: object) -> tuple[int, int, int]:
    counts: list[Any] = (
        [groups]
        if type(groups) is int or groups is None
        else check.values("groups", groups).array().ravel().tolist()
    )
    if not 1 <= len(counts) <= 3 or not all(type(count) is int and count > 0 for count in counts):
        raise ValueError(
            f"groups must be one to three positive ints, the workgroups along x, y and z, got {groups!r:.80}"
        )
    x, y, z, *_ = [*counts, 1, 1]
    return x, y, z


def _output_specs(outputs: Any, targets: Sequence[Symbol], inputs: Sequence[Symbol]) -> tuple[Spec, ...]:
    if bool(targets) == bool(outputs):
        raise ValueError("give either outputs=[(shape, dtype), ...] or out=, with at least one array")
    if targets:
        return tuple(
            array_spec(each.shape, parse_dtype(each.dtype, COPYABLE_TYPES), each.layout, "out")
            for each in targets
        )
    specs = []
    for output in outputs:
        if not isinstance(output, tuple | list) or len(output) != 2 or isinstance(output[1], int):
            raise TypeError(f"outputs must be a list of (shape, dtype), got {outputs!r:.80}")
        sizes = check.values("the shape of an output", output[0]).array()
        if sizes.size and sizes.dtype.kind not in "iu":
            raise TypeError(f"the shape of an output must be ints, got {output[0]!r:.80}")
        shape = tuple(sizes.ravel().tolist())
        layout = next((each.spec.layout for each in inputs if each.shape == shape), None)
        specs.append(array_spec(shape, parse_dtype(output[1], COPYABLE_TYPES), layout, "an output"))
    return tuple(specs)


def _describe(can: Capabilities, *arguments: Any) -> Plan:
    sources: tuple[Spec, ...] = arguments[:-1]
    settings: tuple[_Shader, tuple[Spec, ...], tuple[int, int, int], bytes, bool] = arguments[-1]
    checked, outputs, groups, values, keeps = settings

    def bind(groups: object, *given: object) -> Bound:
        return None, checked.grid(can, _groups(groups)).packed(), checked.values(outputs, *given)

    inputs = sources[: len(sources) - keeps * len(outputs)]
    reads, writes = tuple(range(len(inputs))), tuple(range(len(inputs), len(inputs) + len(outputs)))
    step = Dispatch(
        Launch(checked.key, checked.grid(can, groups), values, ()), reads, writes, INDIVISIBLE, keeps=keeps
    )
    late = Late(("groups", "fill", *checked.constants.names), bind, None, (Slot("grid"), Slot("values")))
    return Plan((*inputs, *outputs), (step,), writes, tuple(range(len(sources))), late=late)
