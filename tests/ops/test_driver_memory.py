"""No shader makes the driver hold more memory with every dispatch. See OPAQUE_ZERO in grid.glsl."""

import re
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import vkvision as vk
from support import run_python
from vkvision.ops.catalog import all_rows


def growth_per_call(call):
    """Return the median, in KiB, which one step of the allocator does not change."""
    sizes = []
    for _ in range(8):
        call()
        vk.synchronize()
        sizes.append(int(re.search(r"RssAnon:\s*(\d+)", Path("/proc/self/status").read_text())[1]))
    return np.median(np.diff(sizes))


@pytest.mark.parametrize("row", all_rows().values(), ids=all_rows())
def test_the_cases(row):
    for case in row.cases:
        assert growth_per_call(partial(row.call, vk, case, vk.upload(case.image))) < 100


def test_a_power_in_a_new_process():
    """Memory that earlier tests have freed can hide a leak."""
    run_python(
        f"""
        import sys
        sys.path[:0] = {[str(folder) for folder in Path(__file__).parents[:2]]}
        from test_driver_memory import growth_per_call
        image = vk.upload(np.ones((20, 64), np.float32))
        assert growth_per_call(lambda: image**2.2) < 100
        """
    )
