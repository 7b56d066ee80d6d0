"""Labels, distances and watersheds: what is timed, its answer from scipy or scikit-image, and its peer."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from types import SimpleNamespace
from typing import Any

import cv2
import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree
from skimage import data, feature, measure, morphology, segmentation

import vkvision as vk
from benchmark.examples import filling, program
from benchmark.tasks import Task
from vkvision.ops.cases import Array

LEAST_AREA = 500
ON_CPU = SimpleNamespace(xp=np, ndimage=ndimage)  # as the `LIBRARY` of peer_cupy.py
_PIXELS_PER_DISC, _RADII, _GAP = 3840 * 2160 // 4000, (8, 20), 7


@cache
def discs(height: int, width: int) -> Array:
    """Return a mask of discs, of which many touch."""
    mask, rng = np.zeros((height, width), np.uint8), np.random.default_rng(0)
    for _ in range(mask.size // _PIXELS_PER_DISC + 2):
        x, y, radius = rng.integers((0, 0, _RADII[0]), (width, height, _RADII[1])).tolist()
        cv2.circle(mask, (x, y), radius, 1, cv2.FILLED)
    return mask.view(bool)


def spiral(height: int, width: int) -> Array:
    """Return one path, a pixel wide, from the top left corner to the middle."""
    ys, xs = np.ogrid[:height, :width]
    ring = np.minimum(np.minimum(ys, height - 1 - ys), np.minimum(xs, width - 1 - xs))
    return np.asarray((ring % 2 == 0) ^ ((ys == ring + 1) & (xs == ring)))


def scikit_image_nuclei(photo: Array) -> dict[str, Array]:
    """Do the job of examples/nuclei.py."""
    own = program("nuclei")
    stain = -np.log(np.maximum(photo, 1) / np.float32(255)) @ own["HAEMATOXYLIN"][0].astype(np.float32)
    fine, coarse = (ndimage.gaussian_filter(stain, sigma) for sigma in own["SIGMAS"])
    mask = _without_small(ndimage.binary_fill_holes(fine - coarse > own["LEAST_CONTRAST"]), own["LEAST_AREA"])
    depth = ndimage.distance_transform_edt(mask)
    centres = _markers(_peaks(depth, own["LEAST_GAP"]), mask.shape)
    labels = segmentation.clear_border(segmentation.watershed(-depth, centres, mask=mask))
    return dict(measure.regionprops_table(labels, stain, ("label", "area", "centroid", "intensity_mean")))


def same_nuclei(ours: dict[str, Array], theirs: dict[str, Array]) -> bool:
    """Nearly all are in the same place, with about the same area and stain."""
    centres = KDTree(np.column_stack([ours["y"], ours["x"]]))
    apart, nearest = centres.query(np.column_stack([theirs["centroid-0"], theirs["centroid-1"]]))
    alike = (apart < 1) & np.isclose(ours["area"][nearest], theirs["area"], 0.2)
    alike &= np.isclose(ours["mean"][nearest], theirs["intensity_mean"], 0.05)
    return bool(alike.sum() > 0.9 * max(len(alike), len(ours["label"])))


def _without_small(mask: Any, least: int, library: Any = ON_CPU) -> Any:
    labels = library.ndimage.label(mask)[0]
    return (library.xp.bincount(labels.ravel()) >= least)[labels] & mask


def label_task(name: str, inputs: Callable[[], list[Array]], goal: float = 0) -> Task:
    """Return a task of labelling."""
    rivals = {
        "CuPy": lambda cuda, x: cuda.ndimage.label(x)[0],
        "pyclesperanto": lambda cle, x: cle.connected_component_labeling(x, connectivity="sphere"),
    }
    return Task(
        name,
        inputs,
        lambda x: vk.label(x).labels,
        "scipy",
        lambda x: ndimage.label(x)[0],
        goal,
        # pyclesperanto floods a pixel at a time, which takes minutes on a spiral.
        rivals=rivals if goal else {"CuPy": rivals["CuPy"]},
        agree_with_rivals=lambda ours, theirs: np.asarray(ours).max() == theirs.max(),
    )


def _peaks(image: Array, gap: int) -> Array:
    return np.asarray(feature.peak_local_max(image, gap, exclude_border=False)[:, ::-1])


def _markers(points: Array, shape: tuple[int, ...]) -> Array:
    markers = np.zeros(shape, np.int32)
    markers[points[:, 1], points[:, 0]] = 1 + np.arange(len(points))
    return markers


def _opencv_distance(mask: Array) -> Array:
    return np.asarray(cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE))


def _same_table(ours: dict[str, Array], theirs: tuple[Any, ...]) -> bool:
    """OpenCV numbers the objects in an order of its own."""
    boxes = [ours["x0"], ours["y0"], ours["x1"] - ours["x0"], ours["y1"] - ours["y0"], ours["area"]]
    tables = np.column_stack([*boxes, ours["x"], ours["y"]]), np.hstack(theirs[2:])[1:]
    first, second = (table[np.lexsort(table.T[4::-1])] for table in tables)
    return first.shape == second.shape and np.allclose(first, second)


def _mostly_equal(ours: Any, theirs: Array) -> bool:
    """Each library settles ties in its own way."""
    return (
        np.array_equal(np.asarray(ours) != 0, theirs != 0)
        and (np.asarray(ours) == theirs)[theirs != 0].mean() >= 0.97
    )


def all_tasks(height: int, width: int, side: int) -> Iterator[Task]:
    """Yield each operator on discs, the hardest masks, and the example on a square."""
    mask = cache(lambda: [discs(height, width)])
    labels = cache(lambda: [ndimage.label(*mask())[0]])
    depth = cache(lambda: [(_opencv_distance(*mask()) ** 2).round().astype(np.int32)])
    points = cache(lambda: _peaks(depth()[0], _GAP))
    winding = cache(lambda: [spiral(height, width)])
    corner = cache(lambda: _markers(np.zeros((1, 2), int), (height, width)))
    cross, skimage = ndimage.generate_binary_structure(2, 1), "scikit-image"

    def distance(name: str, inputs: Callable[[], list[Array]], goal: float = 0) -> Task:
        close, rivals = partial(np.allclose, rtol=1e-3), {"NPP": lambda npp, x: npp.distance(x)}
        return Task(name, inputs, vk.distance, "OpenCV", _opencv_distance, goal, close, rivals=rivals)

    def reconstruct(name: str, inputs: Callable[[], list[Array]]) -> Task:
        return Task(
            name, inputs, vk.reconstruct, skimage, partial(morphology.reconstruction, footprint=cross)
        )

    def watershed(name: str, inputs: Callable[[], list[Array]], goal: float = 0) -> Task:
        ours, theirs = (
            lambda image, markers, inside, flood=flood: flood(image, markers, mask=inside)
            for flood in (vk.watershed, segmentation.watershed)
        )
        return Task(name, inputs, ours, skimage, theirs, goal, _mostly_equal)

    yield label_task("label, discs", mask, 3)
    yield label_task("label, a spiral", winding)
    yield label_task("label, a checkerboard", lambda: [np.indices((height, width)).sum(0) % 2 == 0])
    yield Task(
        "regions with label, discs",
        mask,
        vk.pipeline(lambda x: vk.regions(vk.label(x).labels)),
        "OpenCV",
        lambda x: cv2.connectedComponentsWithStats(x.view(np.uint8), connectivity=4),
        15,
        _same_table,
    )
    yield Task(
        "fill_holes, discs",
        mask,
        vk.fill_holes,
        "scipy",
        ndimage.binary_fill_holes,
        5,
        rivals={"CuPy": lambda cuda, x: cuda.ndimage.binary_fill_holes(x)},
    )
    yield Task(
        "remove_small, discs",
        mask,
        lambda x: vk.remove_small(x, LEAST_AREA),
        "scipy",
        lambda x: _without_small(x, LEAST_AREA),
        5,
        rivals={"CuPy": lambda cuda, x: _without_small(x, LEAST_AREA, cuda)},
    )
    yield Task("clear_border, discs", labels, vk.clear_border, skimage, segmentation.clear_border)
    yield Task("boundaries, discs", labels, vk.boundaries, skimage, segmentation.find_boundaries)
    ours, theirs = (partial(each.expand_labels, distance=5) for each in (vk, segmentation))
    yield Task("expand_labels, discs", labels, ours, skimage, theirs, 0, _mostly_equal)
    yield distance("distance, discs", mask, 3)
    yield distance("distance, one unset pixel", lambda: [corner() == 0])
    yield Task(
        "peaks and markers, discs",
        depth,
        vk.pipeline(lambda x: vk.markers(vk.peaks(x, min_distance=_GAP).points, x.shape)),
        skimage,
        lambda x: _markers(_peaks(x, _GAP), x.shape),
    )
    yield reconstruct("reconstruct, discs", lambda: [depth()[0] - 20, *depth()])
    yield reconstruct(
        "reconstruct, a spiral", lambda: [corner().astype(np.uint8), winding()[0].view(np.uint8)]
    )
    yield watershed(
        "watershed, discs", lambda: [-depth()[0], _markers(points(), (height, width)), *mask()], 100
    )
    small = height // 4, width // 4
    yield watershed(
        "watershed, a flat spiral",
        lambda: [np.zeros(small, np.uint8), corner()[: small[0], : small[1]], spiral(*small)],
    )
    yield Task(
        "nuclei",
        lambda: [filling(data.immunohistochemistry(), side, side)],
        lambda photo: program("nuclei")["measure"](photo),
        skimage,
        scikit_image_nuclei,
        50,
        same_nuclei,
        True,
    )
