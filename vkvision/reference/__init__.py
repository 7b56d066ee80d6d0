"""The operators in plain numpy: the definition of every result.

They take the operators' arguments, but for ``out=``, and arrays only. They are slow, expect valid input,
and need no device. Integer results and copies equal the shaders' bit for bit; float results are computed in
float64, and the shaders' lie within the tolerance of docs/arithmetic.md.
"""

from vkvision.reference._array import (
    clip,
    exp,
    flip,
    full,
    in_range,
    is_finite,
    log,
    maximum,
    minimum,
    power,
    rotate90,
    sqrt,
    stack,
    to_layout,
    where,
)
from vkvision.reference._border import fill_border, pad
from vkvision.reference._color.conversion import color_matrix, convert_color
from vkvision.reference._features.canny import canny
from vkvision.reference._features.corners import (
    corners,
    fast_corners,
    harris_response,
    non_maxima_suppression,
    nonzero,
)
from vkvision.reference._features.flow import optical_flow
from vkvision.reference._features.hog import hog
from vkvision.reference._features.hough import hough_lines
from vkvision.reference._filter.correlate import convolve, correlate
from vkvision.reference._filter.derivative import derivative
from vkvision.reference._filter.smooth import box, gaussian
from vkvision.reference._filter.sobel import scharr, sobel
from vkvision.reference._geometry.crop_resize import crop_resize
from vkvision.reference._geometry.resize import (
    gaussian_pyramid,
    laplacian_pyramid,
    laplacian_reconstruct,
    letterbox,
    resize,
)
from vkvision.reference._geometry.warp import remap, warp_affine, warp_perspective
from vkvision.reference._matching.correlation import match_template, phase_correlate
from vkvision.reference._matching.orb import match, orb
from vkvision.reference._morphology import closing, dilate, erode, median, opening, rank
from vkvision.reference._motion.dense_flow import dense_flow
from vkvision.reference._motion.stereo import stereo
from vkvision.reference._objects.distance import distance, expand_labels
from vkvision.reference._objects.flood import reconstruct, watershed
from vkvision.reference._objects.labels import boundaries, clear_border, fill_holes, label, remove_small
from vkvision.reference._objects.measure import markers, peaks, regions
from vkvision.reference._photo import bilateral, clahe
from vkvision.reference._pixel.arithmetic import (
    absolute_difference,
    add,
    blend,
    convert,
    divide,
    multiply,
    normalize,
    subtract,
)
from vkvision.reference._pixel.others import (
    adaptive_threshold,
    bitwise_and,
    bitwise_not,
    bitwise_or,
    bitwise_xor,
    lookup,
    magnitude,
    merge,
    phase,
    split,
    threshold,
)
from vkvision.reference._statistics import (
    argmax,
    equalize,
    histogram,
    integral,
    mean_stddev,
    min_max,
    otsu,
    percentile,
    project,
    sum,
)

__all__ = [
    "absolute_difference",
    "adaptive_threshold",
    "add",
    "argmax",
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
    "dilate",
    "distance",
    "divide",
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
    "label",
    "laplacian_pyramid",
    "laplacian_reconstruct",
    "letterbox",
    "log",
    "lookup",
    "magnitude",
    "markers",
    "match",
    "match_template",
    "maximum",
    "mean_stddev",
    "median",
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
    "phase",
    "phase_correlate",
    "power",
    "project",
    "rank",
    "reconstruct",
    "regions",
    "remap",
    "remove_small",
    "resize",
    "rotate90",
    "scharr",
    "sobel",
    "split",
    "sqrt",
    "stack",
    "stereo",
    "subtract",
    "sum",
    "threshold",
    "to_layout",
    "warp_affine",
    "warp_perspective",
    "watershed",
    "where",
]
