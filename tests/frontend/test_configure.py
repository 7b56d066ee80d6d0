"""`configure` does all but run."""

import numpy as np
import pytest

import vkvision as vk
from support import assert_same_bits, capabilities, counted, noise
from vkvision.kernels import library
from vkvision.native import _native

COPY = vk.shader("""#version 450
    layout(binding = 0) buffer In { uint x[]; };
    layout(binding = 1) buffer Out { uint y[]; };
    void main() { for (int i = 0; i < x.length(); i++) y[i] = x[i]; }""")


def filters(frame, matrix, out):
    return vk.median(vk.warp_affine(frame, matrix), 3, out=out)


def with_a_shader(frame, matrix, out):
    return filters(COPY(frame, groups=1, outputs=[(frame.shape, frame.dtype)]), matrix, out)


@pytest.mark.parametrize(
    ("function", "place", "limits"),
    [
        (filters, np.copy, {}),
        (filters, np.copy, {"binding_bytes": 4096}),
        (with_a_shader, lambda image: vk.pad(vk.upload(image), 1)[1:-1, 1:-1], {}),
    ],
)
def test_the_first_frame_builds_nothing(rng, monkeypatch, log, function, place, limits):
    image, matrix = noise(rng, (70, 131), "uint8"), np.array([[1, 0.1, 0], [0, 1, 0.5]])
    expected, (pipeline, traces) = filters(image, matrix, None), counted(function)
    frame, out = place(image), place(image * 0)
    vk.release_memory()
    library.forget_kernels()
    log.clear()
    with capabilities(fast_shaders=True, background_builds=True, **limits):
        assert pipeline.configure(place(image * 0) if place is np.copy else out, np.eye(2, 3), out) is None
        assert not list(log)
        assert not np.asarray(out).any()
        monkeypatch.setattr(_native, "Pipeline", None)
        if not limits:
            monkeypatch.setattr(_native, "Program", None)
        assert_same_bits(np.asarray(pipeline(frame, matrix, out)), expected)
    assert len(traces) == 1


def test_errors_come_from_it():
    image = np.zeros((70, 131), np.uint8)
    with pytest.raises(ValueError, match="matrix must be"):
        vk.pipeline(filters).configure(image, np.eye(4), None)
    with capabilities(binding_bytes=4096), pytest.raises(MemoryError, match="cannot run in tiles"):
        vk.pipeline(with_a_shader).configure(image, np.eye(2, 3), None)
