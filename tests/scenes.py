"""Photographs with known geometry, on which the quality of matching, flow and stereo is measured."""

import cv2
import numpy as np
from scipy import ndimage
from skimage import data


def gray(name):
    photo = getattr(data, name)()
    return cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY) if photo.ndim == 3 else photo


def motorcycle():
    """Return the left image, the right one, and the true disparities, which are infinite where unknown."""
    left, right, truth = data.stereo_motorcycle()
    return cv2.cvtColor(left, cv2.COLOR_RGB2GRAY), cv2.cvtColor(right, cv2.COLOR_RGB2GRAY), truth


def views(image):
    """Yield homographies, each with the image that it makes."""
    height, width = image.shape
    for angle, zoom, tilt in ((10, 1, 0), (45, 0.8, 0), (130, 1.3, 0), (-20, 0.9, 4e-4), (0, 0.6, 0)):
        matrix = np.vstack(
            [cv2.getRotationMatrix2D((width / 2, height / 2), angle, zoom), (tilt, -tilt / 2, 1)]
        )
        yield matrix, cv2.warpPerspective(image, matrix, (width, height))


def moved(name, motion, grain=0):
    """Return two frames and the true flow: `motion` of x + iy, or infinite where a pixel leaves."""
    current, rng = gray(name).astype(np.float32), np.random.default_rng(0)
    ys, xs = np.indices(current.shape)
    ends = (places := xs + 1j * ys) + motion(places)
    previous = ndimage.map_coordinates(current, [ends.imag, ends.real], mode="mirror")
    stays = (ends.real >= 0) & (ends.imag >= 0) & (ends.real <= xs.max()) & (ends.imag <= ys.max())
    frames = (
        (each + rng.normal(0, grain, each.shape)).round().clip(0, 255).astype(np.uint8)
        for each in (previous, current)
    )
    return *frames, np.where(stays, ends - places, np.inf)
