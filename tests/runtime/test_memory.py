import numpy as np
import pytest

import vkvision as vk
from support import run_python
from vkvision.runtime.context import current_context
from vkvision.runtime.memory import ALIGNMENT, Pool


def counting_pool(**limits):
    """A pool of stand-in buffers, and the list of their sizes."""
    sizes = []
    return Pool(lambda size: sizes.append(size) or object(), [lambda: None], **limits), sizes


def test_returned_blocks_are_used_again():
    pool, sizes = counting_pool(idle_limit=0)
    for size in range(1_000_000, 1_000_100):
        assert size <= pool.lease(size).block.size <= size * 1.04
    assert len(sizes) == 1


def test_many_small_blocks_share_few_buffers_without_overlap():
    pool, sizes = counting_pool(idle_limit=0)
    leases = [pool.lease(1000) for _ in range(10_000)]
    assert len(sizes) < 100
    assert len({(lease.block.buffer, lease.block.offset) for lease in leases}) == len(leases)
    assert all(lease.block.offset % 1024 == 0 == lease.block.offset % ALIGNMENT for lease in leases)


def test_idle_memory_is_bounded():
    pool, _ = counting_pool(idle_limit=10 << 20)
    for megabytes in range(1, 30):
        pool.lease(megabytes << 20)
        assert pool.held_bytes <= (10 + megabytes) << 20


def test_idle_memory_gives_way_before_the_limit_refuses():
    pool, _ = counting_pool(idle_limit=1 << 30, limit=10 << 20)
    pool.lease(6 << 20)
    kept = pool.lease(8 << 20)
    with pytest.raises(MemoryError, match=f"{4 << 20} bytes .* {8 << 20} in use.* allows {10 << 20}"):
        pool.lease(4 << 20)
    assert pool.lease(2 << 20).block is not kept.block


@pytest.mark.parametrize(
    ("call", "bytes_per_pixel"),
    [
        (lambda image: vk.derivative(image), 4),
        (lambda image: vk.derivative(image, axes="x"), 2),
        (lambda image: vk.correlate(image, np.eye(5), border="reflect"), 1),
        (lambda image: vk.correlate(image, np.ones((15, 15))), 1 + 2),
        (lambda image: vk.warp_affine(image, np.eye(2, 3)), 1),
        (lambda image: vk.pad(image, 0), 1),
        (lambda image: vk.fill_border(image, 3), 0),
    ],
)
def test_an_operator_holds_only_its_images(monkeypatch, call, bytes_per_pixel):
    image, pool, sizes = vk.upload(np.zeros((64, 127), np.uint8)), current_context().pool, []
    lease = pool.lease
    monkeypatch.setattr(pool, "lease", lambda size: sizes.append(size) or lease(size))
    call(image)
    assert sum(sizes) == 64 * 128 * bytes_per_pixel


def test_the_memory_limit_refuses_and_the_library_goes_on():
    code = """
        kept = vk.upload(np.ones((10, 10), np.uint8))
        try:
            vk.pad(kept, 1000)
        except MemoryError as error:
            print(error)
        print(vk.pad(kept, 1).numpy().sum())
    """
    refusal, total = run_python(code, VKVISION_MEMORY_LIMIT="1000000").stdout.splitlines()
    assert "VKVISION_MEMORY_LIMIT allows 1000000" in refusal
    assert total == "144"
