"""Values that never repeat leave host memory, device memory and the number of kernels level."""

import pytest

from support import COUNTS, run_python

CALLS = {
    "sigma": "vk.gaussian(small, 0.1 + 2.9 * random())",
    "crop": "vk.resize(image[: randrange(30, 620), : randrange(30, 620)], (8, 8), antialias=True)",
    "scale": "vk.convert(small, 'uint8', scale=0.5 + random())",
    "kernel": "vk.correlate(small, [[random(), random(), random()]])",
    "border value": "vk.pad(floats, 1, border='constant', border_value=random())",  # each is compiled
}


@pytest.mark.parametrize("count", COUNTS)
@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_memory_stays_level(call, count):
    """The validation layer keeps memory of its own for each submission, so it is off."""
    code = f"""
        import psutil
        from random import random, randrange, seed
        from vkvision.frontend import entries

        seed(17)
        entries.MAX_BYTES //= 16  # so that the first calls fill it
        image, small = vk.empty((620, 620), "uint8"), vk.empty((8, 8), "uint8")
        floats = vk.empty((8, 8), "float32")

        def after(calls):
            for number in range(calls):
                {call}
                if number % 50 == 0:  # each queued submission holds memory, and there may be 64
                    vk.synchronize()
            vk.wait_for_builds()
            vk.synchronize()
            stats = vk.memory_stats()
            return psutil.Process().memory_info().rss, stats.used_bytes + stats.idle_bytes, stats.kernels

        before = after(5000)
        print(*np.subtract(after({count}), before))
    """
    host, device, kernels = map(int, run_python(code, VK_INSTANCE_LAYERS="").stdout.split())
    assert host < 8 << 20
    assert device < 1 << 20
    assert kernels <= 2  # a few variants are rare
