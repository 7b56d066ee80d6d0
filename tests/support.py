"""What the tests share."""

import functools
import os
import re
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

import numpy as np
import pytest

import vkvision as vk
from vkvision.device.discovery import current_device
from vkvision.frontend.pipeline import _arguments
from vkvision.frontend.trees import leaves_of

ROOT = Path(__file__).parent.parent
PIXEL_TYPES = ("uint8", "uint16", "int16", "float16", "float32")
BORDERS = ("constant", "replicate", "reflect", "reflect101", "wrap", "undefined")
# Each layout with a channel count; among them, every count that shaders tell apart.
FORMS = (("hw", 1), ("hwc", 2), ("nhwc", 3), ("hwc", 4), ("hwc", 7), ("nchw", 3))
# All border; one row; one column; odd; more than a workgroup each way.
SIZES = ((1, 1), (2, 3), (1, 41), (37, 1), (13, 17), (35, 150))
COUNTS = (2_000, pytest.param(100_000, marks=pytest.mark.long))  # of seeded values


class Validation:
    """Settings that turn the validation layer on, and the file that it reports to."""

    def __init__(self, folder):
        self._log, self._read = folder / "validation.log", 0
        self._log.touch()
        (folder / "vk_layer_settings.txt").write_text(
            "khronos_validation.debug_action = VK_DBG_LAYER_ACTION_LOG_MSG\n"
            f"khronos_validation.log_filename = {self._log}\n"
            "khronos_validation.report_flags = error,warn,perf\n"
            "khronos_validation.enables = VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT\n"
            # Newer layers warn of that setting, which older ones need, and must be asked to watch shaders.
            # The second warning is of NVIDIA's driver, which asks a device for an instance's function.
            "khronos_validation.message_id_filter = 0x7f1922d7,0x22b1fbac\n"
            "khronos_validation.syncval_shader_accesses_heuristic = true\n"
        )
        self.environment = {
            "VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation",
            "VK_LAYER_SETTINGS_PATH": str(folder),
        }

    def take_messages(self):
        text = self._log.read_text()
        new, self._read = text[self._read :], len(text)
        return new


def run_process(*command, **environment):
    """Run a command under validation, and return the finished process."""
    with tempfile.TemporaryDirectory() as folder:
        validation = Validation(Path(folder))
        environment = {**os.environ, **validation.environment, **environment}
        process = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)
        assert (messages := validation.take_messages()) == "", messages
    process.stdout = re.sub(r"(?m)^Validation Layer Info - Logging .*\n", "", process.stdout)  # newer layers
    return process


def run_python(code, **environment):
    """Run a script in a new process, which must succeed."""
    code = "import numpy as np, vkvision as vk\n" + textwrap.dedent(code)
    process = run_process(sys.executable, "-c", code, **environment)
    assert process.returncode == 0, (process.returncode, process.stderr)
    return process


def capabilities(**changes):
    """Make operators believe other things of the device."""
    return current_device().believing(**changes)


def description_of(function, *arguments):
    """Return what a function does as a pipeline."""
    return vk.pipeline(function)._traces.describe(_arguments(arguments, {}))


def every_pair(*axes):
    """Return combinations in which each pair of values from the first three axes occurs."""
    first, second, *others = axes
    return [
        (a, b, *(axis[(i * (k + 1) + j) % len(axis)] for k, axis in enumerate(others)))
        for i, a in enumerate(first)
        for j, b in enumerate(second)
    ]


def noise(rng, shape, dtype):
    """Random pixels: over an integer type's whole range with both its ends, or floats within ±100."""
    if np.dtype(dtype).kind == "f":
        return rng.uniform(-100, 100, shape).astype(dtype)
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    spare = (high - low) // 8
    return rng.integers(low - spare, high + spare, shape).clip(low, high).astype(dtype)


def noise_image(rng, size, dtype, form):
    layout, channels = form
    sizes = {"n": 2, "c": channels, "h": size[0], "w": size[1]}
    return vk.as_layout(noise(rng, [sizes[axis] for axis in layout], dtype), layout)


def assert_same_bits(got, expected):
    assert (got.dtype, got.shape) == (expected.dtype, expected.shape)
    unsigned = f"u{got.dtype.itemsize}"
    np.testing.assert_array_equal(np.asarray(got).view(unsigned), np.asarray(expected).view(unsigned))


def assert_matches(got, expected, float_error=0.0):
    """Integers are equal. Floats are within `float_error` and one step of their type, as documented."""
    if expected.dtype.kind != "f":
        assert_same_bits(got, expected)
        return
    assert (got.dtype, got.shape) == (expected.dtype, expected.shape)
    step = np.finfo(expected.dtype)
    np.testing.assert_allclose(
        got.astype(np.float64), expected, rtol=float(step.eps), atol=float_error + float(step.tiny)
    )


def assert_same_results(got, expected):
    """Two trees of arrays, Tensors and numbers have the same types, bits and valid regions."""
    assert type(got) is type(expected)
    for ours, theirs in zip(leaves_of(got), leaves_of(expected), strict=True):
        assert type(ours) is type(theirs)
        if isinstance(ours, vk.Tensor):
            assert (ours.layout, ours.valid_region) == (theirs.layout, theirs.valid_region)
        assert_same_bits(np.asarray(ours), np.asarray(theirs))


def counted(function):
    """Return the function as a pipeline, with the list that gains an item whenever it is traced."""
    traces = []

    @functools.wraps(function)
    def counting(*args, **kwargs):
        traces.append(1)
        return function(*args, **kwargs)

    return vk.pipeline(counting), traces
