"""The operators in plain numpy: the definition of every result.

They take the operators' arguments, but for ``out=``, and arrays only. They are slow, expect valid input,
and need no device. Integer results and copies equal the shaders' bit for bit; float results are computed in
float64, and the shaders' lie within the tolerance of docs/conventions.md.
"""

from vkvision.reference._border import fill_border, pad
from vkvision.reference._correlate import convolve, correlate
from vkvision.reference._derivative import derivative
from vkvision.reference._rank import closing, dilate, erode, median, opening
from vkvision.reference._smooth import box, gaussian
from vkvision.reference._sobel import scharr, sobel
from vkvision.reference._warp import warp_affine

__all__ = [
    "box",
    "closing",
    "convolve",
    "correlate",
    "derivative",
    "dilate",
    "erode",
    "fill_border",
    "gaussian",
    "median",
    "opening",
    "pad",
    "scharr",
    "sobel",
    "warp_affine",
]
