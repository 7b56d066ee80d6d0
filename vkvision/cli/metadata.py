"""What still holds, for an operator's result, of what the input's file said."""

import re
from typing import Any

import numpy as np

from vkvision.cli.files.picture import NO_UNIT, Picture, Pixels, Resolution
from vkvision.ops.catalog import all_rows
from vkvision.plan.spec import Spec
from vkvision.runtime.host import host_image


def described(
    name: str, options: dict[str, Any], source: Picture, result: Pixels, alpha: int | None, level: int
) -> Picture:
    """Return the picture of one of the results of the operator `name`. `level` is its place among them."""
    before, after = (host_image("image", pixels, None)[1] for pixels in (source.pixels, result))
    row = all_rows()[name]
    colors = source.colors if after.channels == before.channels and row.alpha != "channel" else None
    if name == "convert_color" or (colors is None and alpha is not None):
        count = after.channels - (alpha is not None)
        colors = count if count in (1, 3) else None
    same_colors = not row.measures and row.alpha != "channel" and colors == source.colors
    if name == "convert_color":
        same_colors &= str(options["source"]).removesuffix("a") == str(options["target"]).removesuffix("a")

    scale = _scale(name, options, before, after, level)
    resolution = source.resolution or (
        Resolution(1, 1, NO_UNIT) if "unit=" in (source.imagej or "") else None
    )
    return Picture(
        result,
        colors,
        alpha,
        resolution.scaled(*scale) if scale and resolution else None,
        source.profile if same_colors else None,
        source.png_colors if same_colors else (),
        _imagej(source.imagej, bool(scale))
        if (after.planes, after.channels) == (before.planes, before.channels)
        else None,
    )


def _scale(
    name: str, options: dict[str, Any], before: Spec, after: Spec, level: int
) -> tuple[float, float] | None:
    """Return how many pixels of the result stand for one of the input along x and y, if that is fixed."""
    if name == "resize":
        return after.width / before.width, after.height / before.height
    if name.endswith("_pyramid"):
        return 0.5**level, 0.5**level
    if name == "warp_affine":
        return _scale_of_turn(np.array(options["matrix"], float), bool(options.get("forward")))
    is_yuv = name == "convert_color" and after.height != before.height
    return (1, 1) if all_rows()[name].keeps_scale and not is_yuv else None


def _scale_of_turn(matrix: Pixels, forward: bool) -> tuple[float, float] | None:
    """Return that of a matrix that scales along the axes, or that turns and scales all directions alike."""
    if matrix.ndim > 2:
        return None
    (a, b), (c, d) = matrix[:2, :2]
    x, y = np.hypot(a, c), np.hypot(b, d)
    if not (x and y and (b == c == 0 or np.allclose((x, a * b + c * d), (y, 0), atol=1e-6))):
        return None
    return (x, y) if forward else (1 / x, 1 / y)


def _imagej(description: str | None, has_scale: bool) -> str | None:
    """Drop the range that was displayed, and the unit of length if there is no resolution to go with it."""
    dropped = "min|max" + "|unit" * (not has_scale)
    return description and re.sub(rf"(?m)^({dropped})=.*\n?", "", description)
