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
    "convolve",
    "correlate",
    "derivative",
    "devices",
    "empty",
    "fill_border",
    "kernel",
    "memory_stats",
    "pad",
    "pipeline",
    "release_memory",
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
