"""Edges, corners and tracking: what is timed, the same in OpenCV, and what it takes to agree."""

from collections.abc import Callable, Iterable, Iterator
from itertools import cycle
from typing import Any, NamedTuple

import cv2
import numpy as np
from skimage import data

import vkvision as vk
from benchmark.examples import filling, program
from benchmark.jobs import ROTATION
from benchmark.measure import peers
from benchmark.results import Result
from benchmark.timing import time_per_call
from vkvision.ops.cases import Array

LOW, HIGH, K = 50, 150, 0.04


class Feature(NamedTuple):
    """One row. `ours` takes the number of the call."""

    name: str
    image: Array
    ours: Callable[[int], Any]
    opencv: Callable[[], Any]
    agree: Callable[[Any, Any], bool]
    peer: str = "OpenCV"
    goal: float = 5


def scenes(height: int, width: int) -> dict[str, Array]:
    """Return RGB images. The photograph, by NASA, is mirrored and not enlarged, so it keeps its detail."""
    photo = filling(data.astronaut(), height, width)
    return {"photo": photo, "noise": np.random.default_rng(0).integers(0, 256, photo.shape, np.uint8)}


def opencv_tracks(previous: Array, current: Array) -> tuple[Array, Array]:
    """Return where up to 1000 corners are in each image."""
    points = cv2.goodFeaturesToTrack(previous, 1000, 0.01, 10)
    moved, status, _ = cv2.calcOpticalFlowPyrLK(previous, current, points, None)
    return points[status == 1], moved[status == 1]


def _tracks(previous: Array, current: Array) -> tuple[Array, Array]:
    first = vk.upload(previous)
    points = vk.corners(first, max_count=1000, min_distance=10).points
    moved, found = vk.optical_flow(first, current, points)
    return points[found], moved[found]


def _same_tracks(ours: tuple[Array, Array], theirs: tuple[Array, Array]) -> bool:
    first, second = (dict(zip(map(tuple, start.tolist()), end, strict=True)) for start, end in (ours, theirs))
    errors = [np.hypot(*(first[point] - second[point])) for point in first.keys() & second.keys()]
    # The mirrored photograph has many corners that are equally strong, and each library takes its own.
    return bool(len(errors) > 0.5 * len(second) and np.median(errors) < 0.1)


def opencv_steadied(frames: Iterable[Array]) -> Iterator[Array]:
    """Do the job of examples/stabilise.py."""
    previous, path = None, np.eye(3)
    for frame in frames:
        gray = cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY)
        if previous is not None:
            path = program("stabilise")["fit"](*opencv_tracks(previous, gray)) @ path
        previous, flags = gray, cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        yield cv2.warpAffine(frame, path[:2], gray.shape[::-1], None, flags, cv2.BORDER_REPLICATE)


def _features(scene: str, color: Array) -> Iterator[Feature]:
    clip = list(program("stabilise")["shaken"](color, 4))
    gray, later = (cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in clip[:2])
    copies = [vk.upload(gray) for _ in range(ROTATION)]
    yield Feature(
        f"canny, {scene}",
        gray,
        lambda i: vk.canny(copies[i % ROTATION], LOW, HIGH),
        lambda: cv2.Canny(gray, LOW, HIGH),
        np.array_equal,
        "NPP",
        2,
    )
    yield Feature(
        f"harris_response, {scene}",
        gray,
        lambda i: vk.harris_response(copies[i % ROTATION], k=K),
        lambda: cv2.cornerHarris(gray, 3, 3, K, None, cv2.BORDER_REPLICATE),
        lambda ours, theirs: np.allclose(ours, theirs, 0, 1e-5 * theirs.max()),
        "NPP",
        2,
    )
    detector = cv2.FastFeatureDetector_create(60, False)
    yield Feature(
        f"fast_corners, {scene}",
        gray,
        lambda _: vk.fast_corners(gray, 60, suppress=False).points,
        lambda: detector.detect(gray),
        lambda ours, theirs: np.array_equal(ours, cv2.KeyPoint_convert(theirs)),
        goal=1,
    )
    yield Feature(
        f"corners and optical_flow, {scene}",
        gray,
        lambda _: _tracks(gray, later),
        lambda: opencv_tracks(gray, later),
        _same_tracks,
    )
    ours, theirs = (steady(cycle(clip)) for steady in (program("stabilise")["steadied"], opencv_steadied))
    next(ours), next(theirs)  # which have nothing to follow
    yield Feature(
        f"stabilise, per frame, {scene}",
        gray,
        lambda _: next(ours),
        lambda: next(theirs),
        lambda ours, theirs: bool(cv2.absdiff(ours, theirs).mean() < 2),
    )


def all_features(height: int, width: int) -> Iterator[Feature]:
    """Yield each, on a photograph and on noise."""
    for scene, color in scenes(height, width).items():
        yield from _features(scene, color)


def measure_feature(feature: Feature) -> Result:
    """Check a feature against OpenCV, and time it beside that, or beside NPP if that has it."""
    size = "{1}×{0}".format(*feature.image.shape)
    if not feature.agree(result := feature.ours(0), feature.opencv()):
        return Result(feature.name, size, 0)
    ours = time_per_call(feature.ours, vk.synchronize)
    if feature.peer != "NPP" or "NPP" not in peers():
        theirs = time_per_call(lambda _: feature.opencv(), vk.synchronize)
        return Result(feature.name, size, ours, 0, "OpenCV", theirs, feature.goal)
    from benchmark.features_npp import contender

    peer, alike = contender(feature.name.partition(",")[0], feature.image)
    theirs = time_per_call(peer.call, peer.wait) * alike(np.asarray(result), peer.results()[0])
    return Result(feature.name, size, ours, 0, "NPP", theirs, feature.goal)
