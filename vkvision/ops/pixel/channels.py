"""Taking channels apart and putting them together. Every bit is kept."""

from collections.abc import Sequence
from typing import Any

from vkvision.ops.kit import (
    COPYABLE_TYPES,
    MAX_MIXED_CHANNELS,
    Capabilities,
    PixelOp,
    Plan,
    Spec,
    Symbol,
    apply,
    broadcast,
    by_channel,
    check,
    compose,
    operand,
    operator,
    pixel_plan,
    run,
)

_AT_ONCE = 3  # with the other image, the four storage bindings that every device has


@operator("image", any_size=True)
def split(image: check.ImageLike, *, out: Sequence[check.Out] | None = None) -> tuple[Any, ...]:
    """Return each channel as an image of its own.

    Parameters
    ----------
    image : array or Tensor
        It may have up to 16 channels.
    out : tuple of arrays or Tensors, optional
        Where to put the results.

    Examples
    --------
    >>> split(np.array([[[1, 2], [3, 4]]], np.uint8))
    (array([[1, 3]], dtype=uint8), array([[2, 4]], dtype=uint8))
    """
    source = operand("image", image, COPYABLE_TYPES)
    if source.spec.channels > MAX_MIXED_CHANNELS:
        raise ValueError(f"image may have at most {MAX_MIXED_CHANNELS} channels, got {source.spec.channels}")
    return tuple(run(_describe_split, (source,), (), out))


@operator(image_lists=("planes",), any_size=True)
def merge(planes: Sequence[check.ImageLike], *, out: check.Out = None) -> Any:
    """Return an image with the channels of all of these, in their order.

    Parameters
    ----------
    planes : list of arrays or Tensors
        They have one type, sizes that broadcast, and up to 16 channels in all.
        Channels come last, unless the first has them first.
    out : array or Tensor, optional
        Where to put the result.

    Examples
    --------
    >>> merge([np.array([[1, 3]], np.uint8), np.array([[2, 4]], np.uint8)])
    array([[[1, 2],
            [3, 4]]], dtype=uint8)
    """
    sources = check.image_list("planes", planes, COPYABLE_TYPES)
    if len({source.spec.with_channels(1)[1:3] for source in sources}) > 1:
        sources = broadcast(
            {f"planes[{n}]": each for n, each in enumerate(sources)}, COPYABLE_TYPES, but="c"
        ).images
    return run(_describe_merge, sources, (), out)[0]


def _describe_split(capabilities: Capabilities, source: Spec) -> Plan:
    codes = [f"{{0:{channel}}}" for channel in range(source.channels)]

    def steps(image: Symbol) -> list[Symbol]:
        parts = [tuple(codes[first : first + _AT_ONCE]) for first in range(0, len(codes), _AT_ONCE)]
        plans = [
            pixel_plan([source], [source.with_channels(1)] * len(part), PixelOp(part, True)) for part in parts
        ]
        return [result for plan in plans for result in image.graph.add(plan, [image])]

    return compose(capabilities, [source], steps)


def _describe_merge(capabilities: Capabilities, *sources: Spec) -> Plan:
    for other in sources:
        if other.dtype != sources[0].dtype:
            raise ValueError(f"planes must have one type, got {sources[0].dtype} and {other.dtype}")
    if (count := sum(source.channels for source in sources)) > MAX_MIXED_CHANNELS:
        raise ValueError(f"planes may have at most {MAX_MIXED_CHANNELS} channels in all, got {count}")

    def joined(*images: Symbol) -> Symbol:
        if (excess := len(images) - _AT_ONCE) > 0:
            first = min(excess + 1, _AT_ONCE)
            return joined(joined(*images[:first]), *images[first:])
        specs = [image.spec for image in images]
        codes = [f"{{{n}:{channel}}}" for n, spec in enumerate(specs) for channel in range(spec.channels)]
        result = specs[0].rearranged(specs[0].with_channels(2).layout, c=len(codes))
        return apply(pixel_plan(specs, [result], PixelOp((by_channel(codes),), True)), *images)

    return compose(capabilities, sources, joined)
