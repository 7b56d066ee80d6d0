"""The kernel library as users have it: variants of the built-in shaders, some of which can be called."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any, ClassVar, NoReturn

from vkvision.caches import interned
from vkvision.device.capabilities import Capabilities
from vkvision.device.discovery import Device, current_device
from vkvision.frontend.operands import operand
from vkvision.frontend.operator import registry
from vkvision.kernels.built_in import key_for
from vkvision.kernels.library import kernel_for, spirv_of, spirv_on
from vkvision.kernels.sources import BuildOptions
from vkvision.native._native import refuse_after_fork
from vkvision.ops.made import Handle, MadeOperator
from vkvision.plan.launch import KernelKey
from vkvision.plan.steps import Dispatch
from vkvision.plan.types import COPYABLE_TYPES, RESULT_TYPES, type_name

_OPERATORS = {
    "fill_border": "fill_border",
    "derivative": "derivative",
    "correlate": "correlate",
    "warp": "warp_affine",
}


class KernelLibrary:
    """Compiles shaders and keeps the results: SPIR-V on disk, and the latest pipelines in memory.

    Operators get their pipelines from the same caches, so there is no need to use it directly. The names and
    options of the built-in shaders may change between releases.
    """

    _instance: ClassVar["KernelLibrary"]

    def __new__(cls) -> "KernelLibrary":
        return cls._instance

    @classmethod
    def get(cls) -> "KernelLibrary":
        """Return the one library."""
        return cls._instance

    def create_kernel(self, name: str, build_options: BuildOptions = ()) -> Handle:
        """Return a built-in shader, built for the current device.

        Parameters
        ----------
        name : str
            Such as "fill_border", or ACL's "fill_image_borders_constant". See ``vkvision compile --list``.
        build_options : mapping, or iterable of str
            ``{"CHANNELS": 3, "GRAD_X": True}``, or strings: "CHANNELS=3", "-DGRAD_X", "#define GRAD_X".

        Returns
        -------
        An object with the shader's ``name`` and its ``spirv``; the same one for the same request. Those of
        "fill_border", "derivative", "correlate" and "warp" are called as their operators are, and run exactly
        that variant.
        """
        refuse_after_fork()
        return _variant(current_device(), key_for(name, build_options))


KernelLibrary._instance = object.__new__(KernelLibrary)


def _again(key: KernelKey) -> Handle:
    return _variant(current_device(), key)


@interned
def _variant(device: Device, key: KernelKey) -> Handle:
    options = dict(key.options)
    if name := "warp_perspective" if "PERSPECTIVE" in options else _OPERATORS.get(key.name):
        kernel_for(device, device.handle, key)
        body = _only(key, registry[name].body, _implied(key.name, options))
    else:
        body = _refusing(key.name)
    body.__name__ = key.name
    handle = MadeOperator(body, partial(_again, key), in_place=key.name == "fill_border").handle
    handle.name, handle.spirv = key.name, spirv_on(device, key)
    return handle


def _refusing(name: str) -> Callable[..., Any]:
    def body(*_args: object, **_kwargs: object) -> NoReturn:
        raise TypeError(f"only {', '.join(_OPERATORS)} can be called; {name} runs through its operator")

    return body


def _chosen(options: Mapping[str, object], prefix: str, default: str) -> str:
    return next((name.removeprefix(prefix) for name in options if name.startswith(prefix)), default)


def _implied(name: str, options: Mapping[str, object]) -> dict[str, object]:
    """Return the operator's arguments that go without saying, given these options."""
    implied: dict[str, object] = {"border": _chosen(options, "FILL_IMAGE_BORDERS_", "replicate").lower()}
    if name == "derivative":
        implied["axes"] = "".join(axis for axis in "xy" if f"GRAD_{axis.upper()}" in options) or "xy"
    elif name == "warp":
        chosen = options.keys() & {"BILINEAR", "BICUBIC", "CATMULL_ROM"} or {"NEAREST"}
        implied["interpolation"] = chosen.pop().replace("_", "-")
    elif result := _chosen(options, "RESULT_TYPE_", ""):
        implied["dtype"] = next(dtype for dtype in RESULT_TYPES if type_name(dtype) == result)
    return implied


@lru_cache(maxsize=8)
def _plainest(can: Capabilities) -> Capabilities:
    return replace(can.portable, two_passes=False)


def _only(key: KernelKey, operator: Callable[..., Any], implied: dict[str, object]) -> Callable[..., Any]:
    """Return an operator's body, held to one kernel."""
    source_type = _chosen(dict(key.options), "DATA_TYPE_", "U8")
    accepted = tuple(dtype for dtype in COPYABLE_TYPES if type_name(dtype) == source_type)

    def body(image: object, *args: Any, **kwargs: Any) -> Any:
        graph = operand("image", image, accepted).graph
        first, can = len(graph.nodes), graph.capabilities
        graph.capabilities = _plainest(can)
        try:
            result = operator(image, *args, **implied | kwargs)
        finally:
            graph.capabilities = can
        for number, node in enumerate(graph.nodes[first:], first):
            steps = tuple(
                step if step.launch.key.name == "copy" else _on_kernel(step, key) for step in node.plan.steps
            )
            graph.nodes[number] = node._replace(plan=node.plan._replace(steps=steps, late_size=None))
        return result

    body.__signature__ = inspect.signature(operator)  # type: ignore[attr-defined]
    return body


def _on_kernel(step: Dispatch, key: KernelKey) -> Dispatch:
    """Return a step that runs the kernel, if that is the step's own code but for the size of a workgroup."""
    needed, grid = step.launch.key, step.launch.grid
    for_the_device = tuple(option for option in key.options if option[0].startswith("VK_"))
    if spirv_of(KernelKey(needed.name, needed.options + for_the_device, key.workgroup)) != spirv_of(key):
        raise ValueError(
            f"this kernel was built with {_listed(key)}, but these arguments need {_listed(needed)}"
        )
    runs, rows = (count * size for count, size in zip(grid.groups, grid.step, strict=False))
    work = grid.work // (grid.step[0] * grid.step[1]) * key.workgroup[0] * key.workgroup[1]
    grid = grid._replace(step=key.workgroup, work=work).over(range(runs), range(rows), range(grid.groups[2]))
    return step._replace(launch=step.launch._replace(key=key, grid=grid), has_epilogue=False)


def _listed(key: KernelKey) -> str:
    shown = [(name, value) for name, value in key.options if value and name not in ("ROWS", "RUN")]
    return ", ".join(
        name + f"={value}" * (name == "CHANNELS" or str(value) not in ("1", "True")) for name, value in shown
    )
