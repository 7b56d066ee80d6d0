"""Other libraries' images, in and out. The tests with CUDA need an NVIDIA GPU, PyTorch and CuPy."""

import ctypes
import gc

import numpy as np
import pytest
from PIL import Image

import vkvision as vk
from support import assert_same_bits, noise, noise_image, run_python
from vkvision.device.discovery import current_device
from vkvision.native import _native
from vkvision.plan.spec import FORM, spec_of
from vkvision.runtime.context import current_context
from vkvision.runtime.views import bytes_spec, filled, strided

IS_COPIED = 2
BUSY_CYCLES = 200_000_000  # a tenth of a second


class OnlyDlpack:
    def __init__(self, array):
        self._array = array

    def __dlpack__(self, **options):
        return self._array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self._array.__dlpack_device__()


class OnlyArray:
    def __init__(self, array):
        self._array = array

    def __array__(self, dtype=None, copy=None):
        return self._array


@pytest.mark.parametrize("wrap", [OnlyDlpack, OnlyArray, Image.fromarray])
def test_images_of_other_libraries_come_in(rng, wrap):
    image = noise(rng, (9, 11, 3), "uint8")[::-1]
    kernel, expected = noise(rng, (3, 3), "uint8"), vk.add(image, image)
    assert_same_bits(vk.add(wrap(image), wrap(image)), expected)
    assert_same_bits(vk.upload(wrap(image)).numpy(), image)
    assert_same_bits(vk.correlate(image, wrap(kernel)), vk.correlate(image, kernel))
    fixed = wrap(image)
    steps = vk.pipeline(lambda frame: vk.add(frame, fixed))
    for _ in range(2):
        assert_same_bits(steps(wrap(image)), expected)


def test_a_tensor_becomes_an_array(rng):
    image = noise(rng, (9, 11, 3), "uint8")
    view = vk.upload(image)[2:, 1:8]
    for got in (
        np.asarray(view),
        np.from_dlpack(view, device="cpu"),
        np.asarray(Image.fromarray(np.asarray(view))),
    ):
        assert_same_bits(got, image[2:, 1:8])
    assert np.array(view, np.float32).dtype == np.float32
    with pytest.raises(ValueError, match="without a copy"):
        np.asarray(view, copy=False)
    with pytest.raises(BufferError, match="copied to the host"):
        np.from_dlpack(view, device="cpu", copy=False)
    with pytest.raises(TypeError, match="give upload its layout="):
        vk.as_layout(view, "hwc")


class Before29(OnlyArray):
    """A producer with the protocol of PyTorch 2.0 to 2.8, which has no `dl_device`."""

    def __init__(self, array, device):
        self._array, self._device = array, device

    def __dlpack__(self, stream=None):
        raise AssertionError("numpy cannot read this memory")

    def __dlpack_device__(self):
        if self._device == "mps":
            raise ValueError("Unknown device type mps for Dlpack")
        return {"cuda pinned": 3, "rocm": 10, "rocm pinned": 11}[self._device], 0

    def __array__(self, dtype=None, copy=None):
        assert "pinned" in self._device
        return self._array

    def cpu(self):
        return self if "pinned" in self._device else Before29(self._array, "rocm pinned")


@pytest.mark.parametrize("device", ["cuda pinned", "rocm pinned", "rocm", "mps"])
def test_pinned_tensors_and_those_of_other_devices_come_in(rng, device):
    foreign = Before29(image := noise(rng, (9, 11), "uint8"), device)
    for got in (vk.add(foreign, 0), vk.upload(foreign).numpy(), vk.pipeline(vk.add)(foreign, 0)):
        assert_same_bits(got, image)
    if "pinned" in device:
        assert np.shares_memory(vk.as_layout(foreign, "hw"), image)


def flags_of(capsule):
    """Those of DLPack 1.0, which follow a version and two pointers."""
    read = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    address = read(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor_versioned")
    return ctypes.c_uint64.from_address(address + 24).value


@pytest.mark.parametrize("copy", [None, True])
def test_a_copy_says_so_and_has_no_padding(rng, copy):
    view = vk.upload(noise(rng, (9, 11, 3), "int16"))[2:, 1:8]
    options = {"dl_device": (1, 0), "copy": copy}
    assert flags_of(view.__dlpack__(max_version=(1, 1), **options)) == IS_COPIED
    assert _native.read_capsule(view.__dlpack__(**options))[1:] == ((0, 16), [7, 7, 3], [21, 3, 1])


def test_cuda_is_not_loaded_unless_something_asks_to_share():
    run_python("""
        from vkvision.runtime import cuda
        np.asarray(vk.add(vk.upload(np.zeros((2, 2), np.uint8)), 1))
        assert cuda.cuda_device.cache_info().currsize == 0
    """)


@pytest.mark.parametrize("dtype", ["uint8", "float16", "int32"])
@pytest.mark.parametrize("layout", ["nhwc", "nchw"])
def test_any_strides_are_gathered(rng, guards, dtype, layout):
    whole, context = noise(rng, (21, 6, 2, 40), dtype), current_context()
    view = whole.transpose(2, 1, 3, 0)[::-1, ::2, 30:3:-1, 1:4]
    span = filled(context, whole.ravel().view(np.uint8), bytes_spec(whole.nbytes))
    spec = spec_of(view.shape, view.dtype, layout)
    tensor = strided(span, view.ctypes.data - whole.ctypes.data, spec, view.strides)
    assert_same_bits(tensor.numpy(), view)
    assert_same_bits(vk.pad(tensor[1:, :], 0).numpy(), view[1:, :])


@pytest.mark.parametrize("layout", ["w", "hw", "dhw", "ndhw", "ndhwc"])
def test_a_view_has_any_axes(rng, guards, layout):
    whole = noise(rng, (5, 4, 3, 9, 3)[: len(layout)], "int16")
    view = whole[(slice(None, None, -1), slice(None, None, 2), slice(None))[: len(layout)]]
    span = filled(current_context(), whole.ravel().view(np.uint8), bytes_spec(whole.nbytes))
    form = FORM.pack(b"i", 2, layout.encode(), *(view.shape + (0,) * 8)[:8], *[0] * 6)
    tensor = _native.strided(span, view.ctypes.data - whole.ctypes.data, form, view.strides)
    assert_same_bits(np.asarray(tensor.numpy()), view)
    with pytest.raises(IndexError, match="outside its memory"):
        _native.strided(span, 0, form, view.strides)


@pytest.mark.gpu
class TestWithCuda:
    @pytest.fixture
    def torch(self):
        torch = pytest.importorskip("torch")
        if not (torch.cuda.is_available() and current_device().capabilities.cuda_sharing):
            pytest.skip("this device, under this profile, is not a CUDA device")
        return torch

    @pytest.fixture
    def off_the_host(self, monkeypatch):
        monkeypatch.setattr(_native, "upload", None)
        monkeypatch.setattr(_native, "Download", None)

    @pytest.mark.parametrize(
        ("dtype", "form"), [("uint8", ("hwc", 3)), ("float16", ("nchw", 3)), ("int32", ("hw", 1))]
    )
    def test_memory_is_shared_both_ways(self, rng, torch, dtype, form):
        image = noise_image(rng, (37, 45), dtype, form)
        tensor = vk.upload(image)
        crop, above = (
            tuple({"h": rows, "w": slice(5, 20)}.get(axis, slice(None)) for axis in form[0])
            for rows in (slice(3, None), slice(3))
        )
        shared, part = torch.from_dlpack(tensor), torch.from_dlpack(tensor[crop])
        assert shared.is_cuda
        assert_same_bits(shared.cpu().numpy(), image)
        torch.cuda._sleep(BUSY_CYCLES)
        part.fill_(7)
        assert (tensor[crop].numpy() == 7).all()
        assert_same_bits(tensor[above].numpy(), image[above])
        vk.multiply(tensor, 0, out=tensor)
        assert not shared.any()

    def test_each_side_waits_for_the_other(self, torch):
        tensor, ones = (
            vk.upload(np.zeros((4096, 4096), np.float32)),
            vk.upload(np.ones((4096, 4096), np.float32)),
        )
        shared, double = torch.from_dlpack(tensor), vk.pipeline(lambda image: vk.add(image, image))
        for value in range(1, 4):
            with torch.cuda.stream(torch.cuda.Stream()):
                torch.cuda._sleep(BUSY_CYCLES)
                shared.fill_(value)
            assert vk.sum(double(tensor) if value % 2 else vk.multiply(tensor, 2)) == 2 * value * 4096**2
            slow = vk.box(ones, 101)
            assert torch.from_dlpack(vk.add(slow, value)).min().item() == pytest.approx(1 + value)
            vk.box(ones, 101, out=tensor)
            assert shared.max().item() == pytest.approx(1)

    def test_memory_is_not_reused_while_it_is_lent_or_still_read(self, torch):
        before, sevens = vk.memory_stats().used_bytes, np.full((1024, 1024), 7, np.uint8)
        shared = torch.from_dlpack(vk.upload(sevens))
        vk.release_memory()
        others = [vk.upload(sevens * 0) for _ in range(3)]
        torch.cuda._sleep(BUSY_CYCLES)
        total = shared.sum()
        del shared
        others.append(vk.upload(sevens * 0))
        vk.synchronize()
        assert total.item() == sevens.sum()
        unused = vk.upload(sevens).__dlpack__()
        del others, unused
        gc.collect()
        assert vk.memory_stats().used_bytes <= before
        assert not vk.upload(sevens)._loans

    def test_a_copy_is_not_shared(self, torch):
        tensor = vk.upload(np.ones((5, 5), np.uint8))
        torch.from_dlpack(tensor.__dlpack__(copy=True)).zero_()
        assert tensor.numpy().all()

    def test_a_copy_is_compact(self, rng, torch):
        view = vk.upload(image := noise(rng, (2, 9, 11, 3), "uint8"))[:, 2:, 1:8]
        copy = torch.from_dlpack(view.__dlpack__(copy=True))
        assert copy.is_contiguous()
        assert_same_bits(copy.cpu().numpy(), image[:, 2:, 1:8])
        assert [flags_of(view.__dlpack__(max_version=(1, 0), copy=each)) for each in (None, True)] == [
            0,
            IS_COPIED,
        ]

    def test_jax_takes_a_copy(self, rng, torch, monkeypatch):
        monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
        jax, cupy = pytest.importorskip("jax"), pytest.importorskip("cupy")
        tensor = vk.upload(image := noise(rng, (9, 11, 3), "uint8"))
        taken = jax.numpy.from_dlpack(cupy.from_dlpack(tensor, copy=True))
        assert taken.device.platform == "gpu"
        assert_same_bits(vk.add(taken, 0).numpy(), image)

    def test_pinned_tensors_come_in(self, torch):
        assert (vk.add(torch.ones((4, 4), dtype=torch.uint8).pin_memory(), 1) == 2).all()

    def test_tensors_come_in_without_the_host(self, rng, torch, off_the_host):
        cupy = pytest.importorskip("cupy")
        whole = torch.from_numpy(noise(rng, (2, 3, 40, 50), "float32")).cuda()
        views = [
            whole[0, 0],
            whole[0, 0, 3:, 5:9],
            whole[0].permute(1, 2, 0),
            whole.permute(0, 2, 3, 1)[:, ::2],
            whole[0, 0, :1].expand(9, 50),
        ]
        for view in views:
            assert torch.equal(torch.from_dlpack(vk.multiply(view, 2)), view * 2)
        assert torch.equal(torch.from_dlpack(vk.upload(whole, layout="nchw")), whole)
        backward = cupy.from_dlpack(whole)[1, 2, ::-1, ::-3]
        assert (cupy.from_dlpack(vk.pipeline(vk.absolute_difference)(backward, 0)) == abs(backward)).all()

    def test_a_tensor_comes_in_after_the_work_on_its_stream(self, torch):
        with torch.cuda.stream(torch.cuda.Stream()):
            image = torch.zeros((512, 512), dtype=torch.uint8, device="cuda")
            torch.cuda._sleep(BUSY_CYCLES)
            tensor = vk.upload(image.fill_(3))
            image.zero_()
        assert (tensor.numpy() == 3).all()

    def test_values_and_refusals(self, torch):
        image, matrix = torch.ones((4, 4), device="cuda"), torch.eye(2, 3, dtype=torch.float64, device="cuda")
        for warp in (vk.warp_affine, vk.pipeline(vk.warp_affine)):
            assert warp(image, matrix).numpy().all()
        for dtype in (torch.float64, torch.bfloat16, torch.bool):
            with pytest.raises(TypeError, match="image must be one of uint8"):
                vk.gaussian(image.to(dtype), 1)
        assert isinstance(vk.gaussian(image.cpu(), 1), np.ndarray)

    def test_a_process_can_end_while_memory_is_lent(self, torch):
        run_python(
            "import torch; kept = torch.from_dlpack(vk.upload(np.ones((9, 9), np.uint8))); assert kept.all()"
        )
