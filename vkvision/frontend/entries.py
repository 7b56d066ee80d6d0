"""The compiled programs that are kept, all operators and pipelines together within one budget."""

from collections.abc import Callable, Hashable

from vkvision.native import _native
from vkvision.runtime.context import evictables, note_evictable

MAX_BYTES = 32 << 20
_MAX_PER_KEY = 128  # they are tried one by one

_bytes_since_trim = 0


class Entries:
    """Those of one operator or pipeline. Native code reads `by_key`, and each change to it is one step."""

    def __init__(self) -> None:
        self.by_key: dict[Hashable, list[_native.Entry]] = {}
        note_evictable(self)

    def add(self, key: Hashable, entry: _native.Entry) -> None:
        """Keep an entry, in the place of those that were used longest ago."""
        global _bytes_since_trim
        others = [other for other in self.by_key.get(key, ()) if not other.expired]
        if len(others) >= _MAX_PER_KEY:
            others = sorted(others, key=lambda each: each.last_used, reverse=True)[: _MAX_PER_KEY * 3 // 4]
        self.by_key[key] = [entry, *others]
        _bytes_since_trim += entry.owner.weight
        if _bytes_since_trim > MAX_BYTES // 4:
            _bytes_since_trim = 0
            _trim(MAX_BYTES * 3 // 4)

    def all(self) -> list[_native.Entry]:
        """Return them."""
        return [entry for entries in self.by_key.copy().values() for entry in entries]

    def keep_only(self, wanted: Callable[[_native.Entry], bool]) -> None:
        """Drop the others."""
        for key, entries in self.by_key.copy().items():
            if kept := list(filter(wanted, entries)):
                self.by_key[key] = kept
            else:
                self.by_key.pop(key, None)

    def evict(self) -> None:
        """Drop them all."""
        self.by_key.clear()


def _trim(budget: int) -> None:
    """Keep the latest that fit in the budget, and at least one."""
    holders = [each for each in evictables() if isinstance(each, Entries)]
    latest = sorted((entry for each in holders for entry in each.all()), key=lambda entry: -entry.last_used)
    for rank, entry in enumerate(latest):
        budget -= entry.owner.weight
        if budget < 0 and rank:
            last_dropped = entry.last_used
            for each in holders:
                each.keep_only(lambda other, last=last_dropped: other.last_used > last)  # type: ignore[misc]
            return
