"""Device memory that shows misuse: every block is filled with poison, and is followed by a guard."""

import numpy as np

from vkvision.plan.spec import spec_of
from vkvision.runtime.context import current_context
from vkvision.runtime.memory import Pool
from vkvision.runtime.queue import Queue
from vkvision.runtime.surface import Surface, place_rows

POISON = 0xFE  # huge as an integer and as a float32; NaN as a float16
GUARD_BYTES = 4096


def _bytes_of(lease, start, size):
    spec = spec_of((1, 1), np.dtype(np.uint8), None)._replace(width=size)
    return Surface(lease, spec, place_rows(spec, start, size, size, owns_padding=False))


class Guards:
    """While this is in place, no block is used twice."""

    def __init__(self, monkeypatch):
        self._context, self._leases = current_context(), []
        lease, record = Pool.lease, Queue.record

        def poisoned(pool, size):
            guarded = lease(pool, size + GUARD_BYTES)
            poison = np.full((1, size + GUARD_BYTES), POISON, np.uint8)
            self._context.transfers.upload(poison, _bytes_of(guarded, 0, poison.size))
            self._leases.append((guarded, size))
            return guarded

        def unbounded(sequence, key, pipeline, reads, writes, *more):
            """lavapipe drops writes past a binding's range, where a GPU would not."""
            ends = [binding.block.offset + binding.block.size for binding in writes]
            writes = [
                binding._replace(range=(*binding.range[:2], end - binding.range[1]))
                for binding, end in zip(writes, ends, strict=True)
            ]
            record(sequence, key, pipeline, reads, writes, *more)

        monkeypatch.setattr(Pool, "lease", poisoned)
        monkeypatch.setattr(Queue, "record", staticmethod(unbounded))

    def take_damage(self):
        """Return how many guards have been written to."""
        guards = np.empty((len(self._leases), GUARD_BYTES), np.uint8)
        with self._context.locked():
            for guard, (lease, size) in zip(guards, self._leases, strict=True):
                self._context.transfers.download(_bytes_of(lease, size, GUARD_BYTES), guard).finish()
        self._leases.clear()
        return np.count_nonzero((guards != POISON).any(axis=1))
