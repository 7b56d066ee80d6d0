"""The operators that only vkvision.ndimage needs. All take Tensors. See shaders/ndimage."""

import math
import struct
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

import vkvision as vk
from vkvision.ops.kit import (
    COPYABLE_TYPES,
    Capabilities,
    DType,
    Operator,
    Pick,
    Plan,
    Spec,
    Steps,
    array_spec,
    axes_spec,
    kernel,
    operand,
    run,
    runs_of,
    type_name,
    view_plan,
)
from vkvision.ops.objects.distance import nearest_values


def _private(body: Callable[..., Any], *images: str) -> Callable[..., Any]:
    return Operator(body, images, any_shape=True).public


def _describe_view(_: Capabilities, source: Spec, places: tuple[int, ...], shape: Any, layout: str) -> Plan:
    return view_plan(source, axes_spec(shape, source.dtype, layout), [Pick(0, 1, place) for place in places])


def _view(image: Any, places: Any, shape: Any, layout: str) -> Any:
    arguments = (places, shape, layout)
    return run(_describe_view, (operand("image", image, COPYABLE_TYPES, array_spec),), arguments, None)[0]


def _describe_shader(_: Capabilities, *given: Any) -> Plan:
    *sources, (name, options, params, sides, dtype, work) = given
    steps, result = Steps(*sources), sources[0].resized(*sides)._replace(dtype=dtype)
    common = {f"DATA_TYPE_{type_name(sources[0].dtype)}": True, "INPUTS": len(sources)}
    values = struct.pack("2I", sources[0].depth, result.depth) + params
    launch = kernel(name, common | dict(options), (*runs_of(result, 1), result.planes), values, work)
    steps.add(launch, steps.sources, [made := steps.image(result)])
    return steps.plan(made)


def _shader(first: Any, second: Any, third: Any, settings: Any) -> Any:
    images = [
        operand("image", each, COPYABLE_TYPES, array_spec)
        for each in (first, second, third)
        if each is not None
    ]
    return run(_describe_shader, images, (settings,), None)[0]


_VIEW = _private(_view, "image")
_SHADER = _private(_shader, "first", "second", "third")
nearest = _private(nearest_values, "labels")


def rearranged(image: Any, places: Sequence[int], shape: tuple[int, ...], layout: str) -> Any:
    """Return a Tensor with each of its axes in a place among those of a layout, or with -1 in none."""
    if (image.layout, list(places)) == (layout, list(range(len(shape)))):
        return image
    return _VIEW(image, tuple(places), shape, layout)


def by_shader(
    name: str,
    images: Sequence[Any],
    params: bytes,
    work: int,
    *,
    sides: Sequence[int] | None = None,
    dtype: DType | None = None,
    **options: object,
) -> Any:
    """Run a shader for each element of a result, which by default is like the first image.

    `params` follow the two depths, and `work` is a rough count of an element's instructions.
    """
    first, *others = images
    settings = (name, tuple(options.items()), params, tuple(sides or ()), dtype or first.dtype, work)
    return _SHADER(first, *[*others, None, None][:2], settings)


def looked_up(image: Any, keys: NDArray[Any], values: NDArray[Any]) -> Any:
    """Return ``values[np.searchsorted(keys, image, "right")]``. All have 32-bit types."""
    tables = [vk.upload(keys.astype(image.dtype)), vk.upload(values)]
    return by_shader("search", [image, *tables], b"", 512, dtype=values.dtype, RESULT_TYPE_S32=True)


def numbered(image: Any) -> Any:
    """Return each element's number in raster order, for an image or one volume."""
    numbers, step = vk.full(image.shape, 0, np.int32, layout=image.layout), 1
    for axis in reversed(range(image.ndim)):
        shape = [size if other == axis else 1 for other, size in enumerate(image.shape)]
        line = np.arange(0, step * image.shape[axis], step, dtype=np.int32).reshape(shape)
        numbers, step = numbers + vk.upload(line, layout=image.layout), step * image.shape[axis]
    return numbers


def coordinates(numbers: Any, shape: Sequence[int]) -> Iterator[Any]:
    """Yield, for each axis of a shape, the index of the elements that have these numbers."""
    return (numbers // math.prod(shape[axis + 1 :]) % max(size, 1) for axis, size in enumerate(shape))
