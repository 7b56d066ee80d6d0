"""The images that geometry reads: the interpolations that suit their types, and the batch made of several."""

from collections.abc import Sequence

from vkvision.ops.kit import COPYABLE_TYPES, PIXEL_TYPES, Region, Spec, Symbol, check

_COPYING = ("nearest", "floor")


def check_interpolation(interpolation: object, accepted: tuple[str, ...], name: str, source: Spec) -> str:
    """Check ``interpolation=`` for the image `name`. Labels and masks can only be copied."""
    word = check.choice("interpolation", interpolation, accepted)
    if word not in _COPYING and source.dtype not in PIXEL_TYPES:
        raise TypeError(
            f"{name} must be one of {', '.join(map(str, PIXEL_TYPES))} for interpolation={word!r}, got "
            f"{source.dtype}; use interpolation='nearest' for labels and masks, or else convert with astype"
        )
    return word


def option_of(interpolation: str) -> str:
    """Return the build option of an interpolation."""
    return interpolation.upper().replace("-", "_")


def single_images(images: object) -> list[Symbol]:
    """Check the argument `images`, a list of images that differ only in their sizes."""
    sources = check.image_list("images", images, COPYABLE_TYPES)
    first = sources[0].spec
    for spec in (source.spec for source in sources):
        if (spec.dtype, spec.layout, spec.channels) != (first.dtype, first.layout, first.channels):
            raise ValueError(
                f"images must have one type and layout and the same channels, got {first.dtype} "
                f"{first.shape} and {spec.dtype} {spec.shape}"
            )
    if first.layout.startswith("n"):
        raise ValueError(f"images must be single images, got a batch of shape {first.shape}")
    return sources


def batch_from(sources: Sequence[Spec], count: int, shape: tuple[int, int]) -> Spec:
    """Return a batch of images like these. It has no valid region unless they are valid throughout."""
    batch = sources[0].resized(*shape).rearranged("n" + sources[0].layout.removeprefix("n"), n=count)
    defined = all(source.valid == source.whole for source in sources)
    return batch if defined else batch._replace(valid=Region(0, 0, 0, 0))
