import numpy as np
import pytest

import vkvision as vk


def test_a_disk_has_the_lattice_points_of_its_circle():
    radii = (0, 0.9, 1, 1.5, np.uint8(2), 5, np.float32(10), np.uint8(100))
    assert [vk.disk(radius).sum() for radius in radii] == [1, 1, 5, 9, 13, 81, 317, 31417]
    assert (vk.disk(2.9).dtype, vk.disk(2.9).shape) == (bool, (5, 5))


def test_the_largest_disks_that_the_filters_take():
    dot = np.zeros((73, 73), bool)
    dot[36, 36] = True
    assert np.array_equal(vk.dilate(dot, vk.disk(36)), vk.disk(36))
    assert not vk.median(dot, vk.disk(4)).any()


@pytest.mark.parametrize("radius", [-1, 2048, np.nan, (1, 2), "3", None])
def test_a_bad_radius(radius):
    with pytest.raises((TypeError, ValueError), match="radius must"):
        vk.disk(radius)
