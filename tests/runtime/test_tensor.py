import pickle

import numpy as np
import pytest

import vkvision as vk
from support import assert_same_bits, noise
from vkvision.runtime.context import current_context


def test_an_upload_and_a_result_are_copies():
    array = np.ones((3, 4), np.uint8)
    tensor = vk.upload(array)
    array[:] = 2
    tensor.numpy()[:] = 3
    assert (tensor.numpy() == 1).all()


def test_a_large_result_s_memory_is_used_again_but_only_after_its_last_view():
    ones, twos = (vk.upload(np.full((1111, 1000), value, np.uint8)) for value in (1, 2))
    view = ones.numpy()[5:].T
    address = view.ctypes.data - 5000
    others = [twos.numpy() for _ in range(3)]
    assert (view == 1).all()
    del view
    again = twos.numpy()
    assert again.ctypes.data == address
    assert again.flags.writeable
    assert all((array == 2).all() for array in (again, *others))


@pytest.mark.parametrize("shape", [(3001, 2103), (3, 700_001)])
def test_large_transfers(monkeypatch, rng, shape):
    """More bands than staging buffers, rows longer than a band, and copies shared among threads."""
    monkeypatch.setattr(current_context().stream, "band_bytes", 600_000)
    array = rng.integers(0, 256, shape, np.uint8)
    assert np.array_equal(vk.upload(array[::-1]).numpy(), array[::-1])


def test_two_slices_are_the_first_two_axes_in_any_layout(rng):
    array = noise(rng, (2, 3, 9, 20), "uint16")
    tensor = vk.upload(array, layout="nchw")
    assert_same_bits(tensor[1:, -2:].numpy(), array[1:, -2:])
    assert_same_bits(tensor[:, :, 2:99].numpy(), array[:, :, 2:])
    assert_same_bits(tensor[..., 1:, 3:][..., 2:5, 5:9].numpy(), array[:, :, 3:6, 8:12])


def test_a_view_keeps_its_memory_after_the_parent_is_gone(rng):
    array = noise(rng, (8, 8), "uint8")
    view = vk.upload(array)[2:]
    others = [vk.upload(~array) for _ in range(4)]
    assert_same_bits(view.numpy(), array[2:])
    assert_same_bits(others[0].numpy(), ~array)


def test_tensors_are_not_made_or_pickled_by_hand():
    with pytest.raises(TypeError, match="upload"):
        vk.Tensor()
    with pytest.raises(TypeError, match="numpy"):
        pickle.dumps(vk.empty((1, 1), "uint8"))
