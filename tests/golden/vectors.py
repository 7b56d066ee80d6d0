"""Arm Compute Library's test vectors, and our way to each operation in them."""

import json
from functools import cache

import numpy as np

from support import ROOT

GOLDEN = ROOT.parent / "shared" / "golden"
# ACL's names for filters, with ours and its arguments.
FILTERS = {
    "sobel": ("sobel", {}),
    "scharr": ("scharr", {}),
    "box3x3": ("box", {"size": 3, "rounding": "truncate"}),
    "gaussian3x3": ("gaussian", {"size": 3, "rounding": "truncate"}),
    "gaussian5x5": ("gaussian", {"size": 5, "rounding": "truncate"}),
    "median3x3": ("median", {}),
    "erode": ("erode", {}),
    "dilate": ("dilate", {}),
}
COLORS = {
    "RGB888": "rgb",
    "RGBA8888": "rgba",
    "U8": "gray",
    "NV12": "nv12",
    "NV21": "nv21",
    "IYUV": "i420",
    "YUYV422": "yuyv",
    "UYVY422": "uyvy",
}


def all_cases():
    return json.loads((GOLDEN / "cases.json").read_text())


@cache
def arrays():
    with np.load(GOLDEN / "arrays.npz") as archive:
        return dict(archive)


def buffer_of(planes):
    """Join ACL's planes of one image as OpenCV lays them out."""
    if len(planes) == 1:
        return planes[0]
    return np.concatenate([plane.ravel() for plane in planes]).reshape(-1, planes[0].shape[1])


def compute(library, op, images, p):
    """Return the results, in the order of the vectors' own. `p` are the parameters."""
    border = {name: p[name] for name in ("border", "border_value") if name in p}
    sampling = {
        "interpolation": {"nearest": "floor"}.get(p.get("interpolation"), "bilinear"),
        "rounding": "truncate",
        **border,
    }
    result = {"dtype": p.get("out_dtype"), "overflow": p.get("policy")}
    image, *others = images
    match op:
        case _ if op in FILTERS:
            return getattr(library, FILTERS[op][0])(image, **FILTERS[op][1], **p)
        case "non_linear_filter":
            name = {"min": "erode", "max": "dilate", "median": "median"}[p["function"]]
            return getattr(library, name)(image, p["mask"], **border)
        case "derivative":
            return library.derivative(image, **p)
        case "convolve":
            return library.correlate(
                image, p["matrix"], divisor=p["scale"], dtype=p["out_dtype"], rounding="truncate", **border
            )
        case "fill_border":
            return library.fill_border(
                image, np.minimum(p["border_size"], p["padding"]), region=p["region"], **border
            )
        case "warp_affine" | "warp_perspective":
            return getattr(library, op)(image, p["matrix"], shape=p.get("out_shape"), **sampling)
        case "remap":
            return library.remap(*images, **sampling)
        case "scale":
            return library.resize(
                image, p["out_shape"], interpolation=p["interpolation"], rounding="truncate"
            )
        case "magnitude":
            return library.magnitude(*images, **p)
        case "phase":
            return library.phase(*images, dtype="uint8")
        case "threshold":
            return library.threshold(
                image,
                p["threshold"],
                upper=p.get("upper"),
                true_value=p["true_value"],
                false_value=p["false_value"],
            )
        case "table_lookup":
            return library.lookup(*images)
        case "add" | "subtract":
            return getattr(library, op)(*images, **result)
        case "multiply":
            return library.multiply(
                *images,
                scale=p["scale"],
                rounding="truncate" if p["rounding"] == "to_zero" else "nearest",
                **result,
            )
        case "accumulate":
            return library.add(*images)
        case "accumulate_weighted":
            return library.blend(others[0], image, p["alpha"], rounding="truncate")
        case "accumulate_squared":
            square = library.multiply(
                image, image, scale=2.0 ** -p["shift"], dtype="int32", rounding="truncate"
            )
            return library.add(others[0], square, dtype="int16")
        case "depth_convert":
            widens = np.dtype(p["out_dtype"]).itemsize > image.dtype.itemsize
            return library.convert(
                image,
                p["out_dtype"],
                scale=2.0 ** (p["shift"] if widens else -p["shift"]),
                rounding="truncate",
            )
        case "color_convert":
            return library.convert_color(
                image, COLORS[p["src_format"]], COLORS[p["dst_format"]], standard="bt709", full_range=True
            )
        case "channel_extract":
            return _extract(library, image, COLORS[p["format"]], p["channel"])
        case "channel_combine":
            return _combine(library, images, COLORS[p["format"]])
        case "histogram":
            return library.histogram(image, p["num_bins"], range=(p["offset"], p["offset"] + p["range"]))
        case "equalize_histogram" | "integral_image":
            return getattr(library, op.split("_")[0])(image)
        case "non_maxima_suppression":
            return library.non_maxima_suppression(image, **border)
        case "fast_corners":
            return library.fast_corners(image, p["threshold"], suppress=p["nonmax_suppression"])
        case "harris_corners":
            names = {
                "min_distance": "min_dist",
                "k": "sensitivity",
                "size": "gradient_size",
                "block": "block_size",
            }
            options = {ours: p[theirs] for ours, theirs in names.items()}
            return library.corners(image, method="harris", threshold=p["threshold"], **options, **border)
        case "min_max_location":
            return _extremes(library, image)
    return getattr(library, op)(*images)


def _extract(library, image, name, channel):
    if name in ("rgb", "rgba"):
        return library.split(image)["RGBA".index(channel)]
    if channel == "Y":
        return library.convert_color(image, name, "gray")
    if name in ("yuyv", "uyvy"):  # as pixels of four bytes
        return library.split(np.asarray(image).reshape(image.shape[0], -1, 4))[name.index(channel.lower())]
    planar = np.asarray(library.convert_color(image, name, "i420"))
    return planar[len(planar) // 3 * 2 :].reshape(2, -1, planar.shape[1] // 2)["UV".index(channel)]


def _combine(library, planes, name):
    if name in ("rgb", "rgba"):
        return library.merge(planes)
    luma, *chroma = map(np.asarray, planes)
    if name in ("yuyv", "uyvy"):
        return library.merge(
            [luma, np.asarray(library.merge(chroma)).reshape(luma.shape)][:: 1 if name == "yuyv" else -1]
        )
    return library.convert_color(buffer_of([luma, *chroma]), "i420", name)


def _extremes(library, image):
    """ACL lists every location. Ours is the first of those, and `threshold` marks them all."""
    found = library.min_max(image)
    lists = [
        np.argwhere(library.threshold(image, value, upper=value))[:, ::-1].astype(np.int32)
        for value in found[:2]
    ]
    assert [each[0].tolist() for each in lists] == [each.tolist() for each in found[2:]]
    return *found[:2], *lists
