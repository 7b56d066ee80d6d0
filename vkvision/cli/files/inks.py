"""From CMYK to RGB."""

import imagecodecs
import numpy as np

from vkvision.cli.files.picture import Pixels
from vkvision.plan.types import white_of


def rgb_of_inks(pages: Pixels, profile: bytes | None) -> Pixels:
    """Convert (N, H, W, C) pixels to sRGB. Channels after the four inks are kept."""
    inks = np.ascontiguousarray(pages[..., :4])
    if profile:
        rgb = imagecodecs.cms_transform(
            inks.reshape(-1, *inks.shape[2:]),
            profile,
            imagecodecs.cms_profile("srgb"),
            colorspace="cmyk",
            outcolorspace="rgb",
            intent=imagecodecs.CMS.INTENT.RELATIVE_COLORIMETRIC,
        ).reshape(*inks.shape[:3], 3)
    else:  # each ink takes away its share of the light
        white = white_of(inks.dtype)
        light = (white - inks[..., :3]) * ((white - inks[..., 3:]) / white)
        rgb = (light if inks.dtype.kind == "f" else light.round()).astype(inks.dtype)
    return np.concatenate([rgb, pages[..., 4:]], 3)
