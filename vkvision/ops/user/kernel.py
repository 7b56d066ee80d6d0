"""Operators made from users' GLSL."""

import inspect
import struct
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from vkvision.ops.filter.taps import MAX_TAPS
from vkvision.ops.kit import (
    BOOL,
    EVERYTHING,
    LIGHT_WORK,
    MAX_SIDE,
    RESULT_TYPES,
    Border,
    Capabilities,
    Dispatch,
    DType,
    Footprint,
    KernelKey,
    Late,
    Launch,
    Plan,
    Region,
    Slot,
    Spec,
    Window,
    check,
    check_border,
    operand,
    pack_rounding,
    parse_dtype,
    pixel_run_length,
    plain_spec,
    run,
    runs_of,
    runs_per_step,
    type_name,
    valid_after_window,
)
from vkvision.ops.made import MadeOperator
from vkvision.ops.user.source import Param, UserSource

_FLOAT32 = np.dtype(np.float32)
_TYPES = (*RESULT_TYPES, BOOL)
_COMPONENTS = 4
_WORK_PER_READ = 24


class _Wanted(NamedTuple):
    """What is asked of the result. With None, it follows the first input."""

    dtype: DType | None
    channels: int | None
    shape: tuple[int, int] | None


class _Input(NamedTuple):
    images: int
    planes: int  # of one image


def kernel(
    source: str,
    *,
    inputs: Sequence[str] = ("src",),
    params: Sequence[str] = (),
    radius: int = 0,
    dtype: DTypeLike | None = None,
    channels: int | None = None,
    shape: tuple[int, int] | None = None,
    name: str = "user_kernel",
) -> Callable[..., Any]:
    """Make an operator from a GLSL function ``pixel(ivec2 at)``, which returns the result's pixel at (x, y).

    The operator takes its images, then by keyword its parameters, ``border="replicate"``,
    ``border_value=0`` and ``out=None``. It works on every type and layout, alone and in pipelines.

    Parameters
    ----------
    source : str
        It is GLSL, in which `pixel` returns a vec4 or an ivec4, or one float or int for all channels. Integer
        results are rounded to nearest and saturate.
    inputs : one to three names
        Each is a function ``vec4 name(ivec2 at)`` in the source, which reads that image anywhere, unscaled.
        The images may differ in type, size and channels, and a single image serves a whole batch.
    params : names
        Each is a float in the source, unless a type comes first: "int count", "vec3 tint".
    radius : int
        The farthest that `pixel` reads from `at`, along x or y. Large images run in tiles with this halo.
        An input of another size than the result is held whole, and may be read anywhere.
    dtype : an image type, int32 or bool, optional
        The result's type; by default the first image's. A bool is true where `pixel` is not 0.
    channels : {1, 2, 3, 4}, optional
        The result's channels, which are the first components of `pixel`; by default the first image's.
        With it, `pixel` sees whole pixels in planar layouts too.
    shape : (height, width), optional
        The result's size; by default the first image's.
    name : str
        What profiles call the operator.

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
    wanted = _Wanted(
        None if dtype is None else parse_dtype(dtype, _TYPES),
        None if channels is None else check.whole_number("channels", channels, 1, _COMPONENTS),
        None if shape is None else check.image_size(shape),
    )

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
        sources = [operand(name, given[name], _TYPES) for name in user.inputs]
        values = _packed(user.params, *(given[param.name] for param in user.params))
        border = _border(given["border"], given["border_value"], [source.spec for source in sources])
        settings = (user, int(radius), wanted, values, border)
        return run(_describe, sources, (settings,), given["out"])[0]

    user_kernel.__signature__ = signature  # type: ignore[attr-defined]
    user_kernel.__name__ = _check_name(name)
    declarations = [f"{param.glsl_type} {param.name}" for param in user.params]
    again = partial(
        kernel, source, inputs=user.inputs, params=declarations, radius=radius, name=name, **wanted._asdict()
    )
    return MadeOperator(user_kernel, again, images=tuple(user.inputs)).handle


def _check_name(name: object) -> str:
    if not isinstance(name, str):
        raise TypeError(f"name must be a str, got {name!r:.80}")
    if not (name and name.isprintable()):
        raise ValueError(f"name must be one line of printable characters, got {name!r:.80}")
    return name


def _border(mode: object, border_value: object, sources: list[Spec]) -> Border:
    """Check the border against every input, and return it in the float32 that the source sees."""
    borders = {source: check_border(mode, border_value, source) for source in sources}
    fullest = max(sources, key=lambda source: source.channels)
    border = borders[fullest]
    return Border(border.mode, np.frombuffer(border.bits, fullest.dtype).astype(_FLOAT32).tobytes())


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
    settings: tuple[UserSource, int, _Wanted, bytes, Border] = arguments[-1]
    user, radius, wanted, values, border = settings
    result, inputs = _match(user.inputs, sources, wanted)
    together = result.planar_channels if wanted.channels else 1
    apart = result.planar_channels // together

    window = Window((radius, radius), (radius, radius), border.mode)
    reaches = tuple(window if source.whole == result.whole else EVERYTHING for source in sources)
    for source, reach in zip(sources, reaches, strict=True):
        if reach is window:
            result = result._replace(valid=result.valid.intersection(valid_after_window(source, window)))
        elif border.mode == "undefined" or source.valid != source.whole:
            result = result._replace(valid=Region(0, 0, 0, 0))

    length = pixel_run_length(result)
    check_loops = user.has_loops and capabilities.software  # a GPU's watchdog loses the device instead
    options: dict[str, object] = {
        f"RESULT_TYPE_{type_name(result.dtype)}": True,
        "BOOL_RESULT": result.dtype == BOOL,
        "CHANNELS": result.interleaved,
        "PLANES_APART": apart,
        "PLANES_TOGETHER": together,
        "RUN": length,
        border.option: True,
        "CHECK_LOOPS": check_loops,
    }
    for n, (source, (_, planes)) in enumerate(zip(sources, inputs, strict=True)):
        facts = {"TYPE": type_name(source.dtype), "CHANNELS": source.interleaved, "PLANES": planes}
        options |= {f"INPUT{n}_{fact}": value for fact, value in facts.items()}
    key = KernelKey("user_kernel", tuple(options.items()), (16, 8), user.files)
    images = result.planes // result.planar_channels
    strides = [each.planes * (each.images == images) for each in inputs]
    header = pack_rounding(1, True, 32) + struct.pack("2i8x4I", *result.whole[2:], *[*strides, 0, 0, 0][:4])
    uniforms = (header + values, border.table(plain_spec(_FLOAT32, 1, 1, 1, len(border.bits) // 4)))
    # A large radius more often means a few far reads than a window of that size.
    taps = min((2 * radius + 1) ** 2, MAX_TAPS) * sum(1 if apart > 1 else each.planes for each in inputs)
    work = LIGHT_WORK + length * _WORK_PER_READ * taps
    launch = Launch.of(key, (*runs_of(result, length), images * apart), uniforms, work)
    # A tile has all the planes of an input that has fewer than the grid.
    spreads = (*(stride // apart for stride in strides), together)
    footprint = Footprint(
        reaches, runs_per_step(result, length), options=(("RADIUS", radius),), checked=True, spreads=spreads
    )
    reads, writes = tuple(range(len(sources))), (len(sources),)
    step = Dispatch(launch, reads, writes, footprint, flagged=check_loops)
    names = tuple(param.name for param in user.params)
    slot = Slot("values", start=len(header))
    late = Late(names, lambda *given: (None, _packed(user.params, *given)), slots=(slot,))
    return Plan((*sources, result), (step,), writes, reads, late=late)


def _match(names: list[str], sources: Sequence[Spec], wanted: _Wanted) -> tuple[Spec, list[_Input]]:
    """Return the result, all of it valid, and how each input's planes are read."""
    first = sources[0]
    inputs = []
    for source in sources:
        # With one channel and as many planes as the first, each plane goes with one of that.
        like = first if (source.channels, source.planes) == (1, first.planes) else source
        inputs.append(_Input(source.planes // like.planar_channels, like.planar_channels))
    images = max(each.images for each in inputs)
    apart = not wanted.channels and (first.planar_channels > 1 or first.channels > _COMPONENTS)
    for name, source, each in zip(names, sources, inputs, strict=True):
        got = f"got {source.layout} of shape {source.shape}"
        if each.images not in (1, images):
            raise ValueError(f"{name} must be one image, or a batch of {images} as another input is, {got}")
        if apart and source.channels not in (1, first.channels):
            raise ValueError(
                f"{name} must have one channel or {first.channels}, since those of {names[0]}, "
                f"{first.layout} of shape {first.shape}, are computed one at a time, {got}"
            )
        if not apart and each.planes * source.interleaved > _COMPONENTS:
            raise ValueError(f"{name} must have at most 4 channels, to be read as whole pixels, {got}")

    result = first._replace(dtype=first.dtype if wanted.dtype is None else wanted.dtype)
    result = result.resized(*(wanted.shape or (first.height, first.width)))
    if images > inputs[0].images:
        result = result.rearranged("n" + result.layout.removeprefix("n"), n=images)
    return result.with_channels(wanted.channels) if wanted.channels else result, inputs
