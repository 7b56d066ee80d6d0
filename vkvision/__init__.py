"""Fast, exact image-processing kernels on any Vulkan GPU.

The names in ``__all__``, the modules `vkvision.reference`, `vkvision.ndimage` and `vkvision.dask`, the
``vkvision`` command and the include ``vkvision.glsl`` are public. All else may change.
"""

import importlib
from typing import TYPE_CHECKING

from vkvision.device.discovery import devices, use_device
from vkvision.frontend.pipeline import pipeline
from vkvision.frontend.signatures import hide_annotations as _hide_annotations
from vkvision.kernels.background import wait_for_builds
from vkvision.native._native import DeviceError
from vkvision.ops.array.axes import flip, full, rotate90, stack, to_layout
from vkvision.ops.array.functions import (
    clip,
    exp,
    in_range,
    is_finite,
    log,
    maximum,
    minimum,
    power,
    sqrt,
    where,
)
from vkvision.ops.array.members import enter_all as _enter_all
from vkvision.ops.border.fill import fill_border, pad
from vkvision.ops.color.conversion import convert_color
from vkvision.ops.color.matrix import color_matrix
from vkvision.ops.features.canny import canny
from vkvision.ops.features.corners import corners, fast_corners
from vkvision.ops.features.flow import optical_flow
from vkvision.ops.features.hog import hog
from vkvision.ops.features.hough import hough_lines
from vkvision.ops.features.nonzero import nonzero
from vkvision.ops.features.response import harris_response, non_maxima_suppression
from vkvision.ops.filter.correlate import Separable, convolve, correlate
from vkvision.ops.filter.derivative import derivative
from vkvision.ops.filter.smooth import box, gaussian
from vkvision.ops.filter.sobel import scharr, sobel
from vkvision.ops.geometry.camera import undistort_maps
from vkvision.ops.geometry.crop_resize import crop_resize
from vkvision.ops.geometry.matrices import perspective_matrix, rotation_matrix
from vkvision.ops.geometry.pyramid import gaussian_pyramid, laplacian_pyramid, laplacian_reconstruct
from vkvision.ops.geometry.resize import letterbox, letterbox_transform, resize
from vkvision.ops.geometry.warp import remap, warp_affine, warp_perspective
from vkvision.ops.library import KernelLibrary
from vkvision.ops.matching.match import match
from vkvision.ops.matching.orb import orb
from vkvision.ops.matching.phase import phase_correlate
from vkvision.ops.matching.template import match_template
from vkvision.ops.morphology.footprints import ball, disk
from vkvision.ops.morphology.rank import closing, dilate, erode, median, opening, rank
from vkvision.ops.motion.dense_flow import dense_flow
from vkvision.ops.motion.stereo import stereo
from vkvision.ops.objects.boundaries import boundaries
from vkvision.ops.objects.distance import distance, expand_labels
from vkvision.ops.objects.labels import clear_border, fill_holes, label, remove_small
from vkvision.ops.objects.peaks import markers, peaks
from vkvision.ops.objects.reconstruct import reconstruct
from vkvision.ops.objects.regions import regions
from vkvision.ops.objects.watershed import watershed
from vkvision.ops.photo.bilateral import bilateral
from vkvision.ops.photo.clahe import clahe
from vkvision.ops.pixel.arithmetic import absolute_difference, add, blend, divide, multiply, subtract
from vkvision.ops.pixel.bitwise import bitwise_and, bitwise_not, bitwise_or, bitwise_xor
from vkvision.ops.pixel.channels import merge, split
from vkvision.ops.pixel.convert import convert, normalize
from vkvision.ops.pixel.lookup import lookup
from vkvision.ops.pixel.polar import magnitude, phase
from vkvision.ops.pixel.threshold import adaptive_threshold, threshold
from vkvision.ops.statistics.histogram import equalize, histogram, otsu
from vkvision.ops.statistics.integral import integral
from vkvision.ops.statistics.percentile import percentile
from vkvision.ops.statistics.project import argmax, project
from vkvision.ops.statistics.reduce import mean_stddev, min_max, sum
from vkvision.ops.user.kernel import kernel
from vkvision.ops.user.shader import shader
from vkvision.runtime.context import synchronize
from vkvision.runtime.host import as_layout
from vkvision.runtime.tensor import Tensor, empty, upload
from vkvision.runtime.usage import memory_stats, release_memory

__all__ = [
    "DeviceError",
    "KernelLibrary",
    "Separable",
    "Tensor",
    "absolute_difference",
    "adaptive_threshold",
    "add",
    "argmax",
    "as_layout",
    "ball",
    "bilateral",
    "bitwise_and",
    "bitwise_not",
    "bitwise_or",
    "bitwise_xor",
    "blend",
    "boundaries",
    "box",
    "canny",
    "clahe",
    "clear_border",
    "clip",
    "closing",
    "color_matrix",
    "convert",
    "convert_color",
    "convolve",
    "corners",
    "correlate",
    "crop_resize",
    "dense_flow",
    "derivative",
    "devices",
    "dilate",
    "disk",
    "distance",
    "divide",
    "empty",
    "equalize",
    "erode",
    "exp",
    "expand_labels",
    "fast_corners",
    "fill_border",
    "fill_holes",
    "flip",
    "full",
    "gaussian",
    "gaussian_pyramid",
    "harris_response",
    "histogram",
    "hog",
    "hough_lines",
    "in_range",
    "integral",
    "is_finite",
    "kernel",
    "label",
    "laplacian_pyramid",
    "laplacian_reconstruct",
    "letterbox",
    "letterbox_transform",
    "log",
    "lookup",
    "magnitude",
    "markers",
    "match",
    "match_template",
    "maximum",
    "mean_stddev",
    "median",
    "memory_stats",
    "merge",
    "min_max",
    "minimum",
    "multiply",
    "non_maxima_suppression",
    "nonzero",
    "normalize",
    "opening",
    "optical_flow",
    "orb",
    "otsu",
    "pad",
    "peaks",
    "percentile",
    "perspective_matrix",
    "phase",
    "phase_correlate",
    "pipeline",
    "power",
    "project",
    "rank",
    "reconstruct",
    "regions",
    "release_memory",
    "remap",
    "remove_small",
    "resize",
    "rotate90",
    "rotation_matrix",
    "scharr",
    "shader",
    "sobel",
    "split",
    "sqrt",
    "stack",
    "stereo",
    "subtract",
    "sum",
    "synchronize",
    "threshold",
    "to_layout",
    "undistort_maps",
    "upload",
    "use_device",
    "wait_for_builds",
    "warp_affine",
    "warp_perspective",
    "watershed",
    "where",
]

_enter_all()
_hide_annotations(globals()[name] for name in __all__)

if not TYPE_CHECKING:  # or type checkers would accept any name

    def __getattr__(name: str) -> object:
        """Import the public modules when they are first used."""
        if name in ("dask", "reference"):
            return importlib.import_module(f"vkvision.{name}")
        raise AttributeError(f"module 'vkvision' has no attribute {name!r}")
