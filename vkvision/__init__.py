"""Fast, exact image-processing kernels on any Vulkan GPU.

The names in ``__all__``, the modules `vkvision.reference` and `vkvision.dask`, the ``vkvision`` command and
the include ``vkvision.glsl`` are public. All else may change.
"""

import importlib
from typing import TYPE_CHECKING

from vkvision.device.discovery import devices, use_device
from vkvision.graph.pipeline import pipeline
from vkvision.kernels.library import KernelLibrary
from vkvision.native._native import DeviceError
from vkvision.ops.border import fill_border, pad
from vkvision.ops.correlate import Separable, convolve, correlate
from vkvision.ops.derivative import derivative
from vkvision.ops.rank import closing, dilate, erode, median, opening
from vkvision.ops.smooth import box, gaussian
from vkvision.ops.sobel import scharr, sobel
from vkvision.ops.user_kernel import kernel
from vkvision.ops.warp import warp_affine
from vkvision.runtime.context import synchronize
from vkvision.runtime.host import as_layout
from vkvision.runtime.tensor import Tensor, empty, upload
from vkvision.runtime.usage import memory_stats, release_memory

__all__ = [
    "DeviceError",
    "KernelLibrary",
    "Separable",
    "Tensor",
    "as_layout",
    "box",
    "closing",
    "convolve",
    "correlate",
    "derivative",
    "devices",
    "dilate",
    "empty",
    "erode",
    "fill_border",
    "gaussian",
    "kernel",
    "median",
    "memory_stats",
    "opening",
    "pad",
    "pipeline",
    "release_memory",
    "scharr",
    "sobel",
    "synchronize",
    "upload",
    "use_device",
    "warp_affine",
]

if not TYPE_CHECKING:  # or type checkers would accept any name

    def __getattr__(name: str) -> object:
        """Import the public modules when they are first used."""
        if name in ("dask", "reference"):
            return importlib.import_module(f"vkvision.{name}")
        raise AttributeError(f"module 'vkvision' has no attribute {name!r}")
