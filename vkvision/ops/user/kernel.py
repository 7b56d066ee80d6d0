"""Operators made from users' GLSL."""

import inspect
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from vkvision.ops.filter.taps import MAX_TAPS
from vkvision.ops.kit import (
    LIGHT_WORK,
    MAX_SIDE,
    PIXEL_TYPES,
    Border,
    Capabilities,
    Dispatch,
    DType,
    Footprint,
    KernelKey,
    Late,
    Launch,
    Plan,
    Slot,
    Spec,
    Symbol,
    Window,
    check,
    check_border,
    operand,
    pack_rounding,
    pixel_run_length,
    run,
    runs_of,
    runs_per_step,
    type_name,
    valid_after_window,
)
from vkvision.ops.made import MadeOperator
from vkvision.ops.user.source import Param, UserSource

_FLOAT32 = np.dtype(np.float32)
_WORK_PER_READ = 24


def kernel(
    source: str,
    *,
    inputs: Sequence[str] = ("src",),
    params: Sequence[str] = (),
    radius: int = 0,
    dtype: DTypeLike | None = None,
) -> Callable[..., Any]:
    """Make an operator from a GLSL function ``pixel(ivec2 at)``, which returns the result's pixel at (x, y).

    The operator takes its images, then by keyword its parameters, ``border="replicate"``,
    ``border_value=0`` and ``out=None``. It works on every type and layout, alone and in pipelines.

    Parameters
    ----------
    source : str
        GLSL. `pixel` returns a vec4 or an ivec4, or one float or int for all channels. Integer results are
        rounded to nearest and saturate.
    inputs : one to three names
        Each is a function ``vec4 name(ivec2 at)`` in the source, which reads that image anywhere, unscaled.
        The images have one size and layout, and the first one's channels or else one.
    params : names
        Each is a float in the source, unless a type comes first: "int count", "vec3 tint".
    radius : int
        The farthest that `pixel` reads from `at`, along x or y. Large images run in tiles with this halo.
    dtype : an image type or int32, optional
        The result's type; by default the first image's.

    Raises
    ------
    ValueError
        If the source does not compile, with the lines at fault, or if it declares buffers, samplers or
        other resources.

    Examples
    --------
    >>> brighten = kernel("vec4 pixel(ivec2 at) { return src(at) * gain; }", params=["gain"])
    >>> brighten(np.array([[10, 100, 200]], np.uint8), gain=1.5)
    array([[ 15, 150, 255]], dtype=uint8)
    """
    user = UserSource(source, inputs, params)
    if not isinstance(radius, int | np.integer):
        raise TypeError(f"radius must be an int, got {radius!r}")
    if not 0 <= radius <= MAX_SIDE:
        raise ValueError(f"radius must be from 0 to {MAX_SIDE}, got {radius}")
    result_type = None if dtype is None else check.result_type(dtype, _FLOAT32)

    named = inspect.Parameter
    options = {param.name: named.empty for param in user.params} | {
        "border": "replicate",
        "border_value": 0,
        "out": None,
    }
    signature = inspect.Signature(
        [named(name, named.POSITIONAL_OR_KEYWORD) for name in user.inputs]
        + [named(name, named.KEYWORD_ONLY, default=default) for name, default in options.items()]
    )

    def user_kernel(*args: Any, **kwargs: Any) -> Any:
        given = options | signature.bind(*args, **kwargs).arguments
        sources = [operand(name, given[name], PIXEL_TYPES) for name in user.inputs]
        _check_alike(user.inputs, sources)
        values = _packed(user.params, *(given[param.name] for param in user.params))
        border = _border(given["border"], given["border_value"], sources)
        settings = (user, int(radius), result_type or sources[0].spec.dtype, values, border)
        return run(_describe, sources, (settings,), given["out"])[0]

    user_kernel.__signature__ = signature  # type: ignore[attr-defined]
    declarations = [f"{param.glsl_type} {param.name}" for param in user.params]
    again = partial(kernel, source, inputs=user.inputs, params=declarations, radius=radius, dtype=result_type)
    return MadeOperator(user_kernel, again, images=tuple(user.inputs)).handle


def _check_alike(names: list[str], sources: list[Symbol]) -> None:
    first = sources[0].spec
    for name, spec in zip(names[1:], (source.spec for source in sources[1:]), strict=True):
        alike = (spec.layout, spec.shape) == (first.layout, first.shape)
        if not alike and (spec.channels, spec.planes, spec.whole) != (1, first.planes, first.whole):
            raise ValueError(
                f"{name} must be like {names[0]}, {first.layout} of shape {first.shape}, or have one channel "
                f"for each of its planes, got {spec.layout} of shape {spec.shape}"
            )


def _border(mode: object, border_value: object, sources: list[Symbol]) -> Border:
    """Check the border against every input, and return it in the float32 that the source sees."""
    border, *_ = [check_border(mode, border_value, source.spec) for source in sources]
    return Border(border.mode, np.frombuffer(border.bits, sources[0].spec.dtype).astype(_FLOAT32).tobytes())


def _packed(params: Sequence[Param], *values: object) -> bytes:
    return b"".join(map(_pack, params, values))


def _pack(param: Param, value: object) -> bytes:
    given = check.values(param.name, value).array()
    if given.ndim > 1 or given.size != param.length:
        raise ValueError(
            f"{param.name} must be {param.length} number(s), for a {param.glsl_type}, got shape {given.shape}"
        )
    with np.errstate(all="ignore"):
        converted = given.astype(param.dtype)
    if not (np.isfinite(converted) if param.dtype == "f4" else converted == given).all():
        raise ValueError(f"{param.name} must be finite and fit a {param.glsl_type}, got {value!r}")
    return converted.tobytes().ljust(16, b"\0")


def _describe(capabilities: Capabilities, *arguments: Any) -> Plan:
    sources: tuple[Spec, ...] = arguments[:-1]
    settings: tuple[UserSource, int, DType, bytes, Border] = arguments[-1]
    user, radius, dtype, values, border = settings

    valid, window = sources[0].whole, Window((radius, radius), (radius, radius), border.mode)
    for source in sources:
        valid = valid.intersection(valid_after_window(source, window))
    result = sources[0]._replace(dtype=dtype, valid=valid)

    length = pixel_run_length(result)
    check_loops = user.has_loops and capabilities.software  # a GPU's watchdog loses the device instead
    options: dict[str, object] = {
        f"RESULT_TYPE_{type_name(dtype)}": True,
        "CHANNELS": result.interleaved,
        "RUN": length,
        border.option: True,
        "CHECK_LOOPS": check_loops,
    }
    for n, source in enumerate(sources):
        options |= {f"INPUT{n}_TYPE": type_name(source.dtype), f"INPUT{n}_CHANNELS": source.interleaved}
    key = KernelKey("user_kernel", tuple(options.items()), (16, 8), user.files)
    rounding = pack_rounding(1, True, 32)
    uniforms = (rounding + values, border.table(result._replace(dtype=_FLOAT32)))
    # A large radius more often means a few far reads than a window of that size.
    work = LIGHT_WORK + length * _WORK_PER_READ * len(sources) * min((2 * radius + 1) ** 2, MAX_TAPS)
    launch = Launch.of(key, (*runs_of(result, length), result.planes), uniforms, work)
    footprint = Footprint(
        (window,) * len(sources), runs_per_step(result, length), options=(("RADIUS", radius),), checked=True
    )
    reads, writes = tuple(range(len(sources))), (len(sources),)
    step = Dispatch(launch, reads, writes, footprint, flagged=check_loops)
    names = tuple(param.name for param in user.params)
    slot = Slot("values", start=len(rounding))
    late = Late(names, lambda *given: (None, _packed(user.params, *given)), slots=(slot,))
    return Plan((*sources, result), (step,), writes, reads, late=late)
