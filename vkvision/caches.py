"""Caches on the host that are bounded in bytes."""

from collections.abc import Callable, Hashable
from typing import Any, Generic, TypeVar
from weakref import WeakValueDictionary

_Result = TypeVar("_Result")


class Memo(Generic[_Result]):
    """A pure function that keeps its latest results.

    It has no lock, so threads, finalisers and signal handlers may all call it. Each change is one step.
    """

    def __init__(self, function: Callable[..., _Result], weigh: Callable[..., int], max_bytes: int) -> None:
        self._function, self._weigh, self._max_bytes = function, weigh, max_bytes
        self._known: dict[Hashable, tuple[_Result, int]] = {}  # the latest last
        self._bytes = 0

    def __call__(self, *arguments: Any) -> _Result:
        if not (known := self._known.pop(arguments, None)):
            result = self._function(*arguments)
            known = result, self._weigh(result, *arguments)
            if known[1] > self._max_bytes:
                return result
            self._bytes += known[1]
        self._known[arguments] = known
        if self._bytes > self._max_bytes:
            self._shrink()
        return known[0]

    def __contains__(self, arguments: tuple[Any, ...]) -> bool:
        return arguments in self._known

    def __len__(self) -> int:
        return len(self._known)

    def clear(self) -> None:
        """Forget all results."""
        self._known, self._bytes = {}, 0

    def _shrink(self) -> None:
        items = list(self._known.copy().items())
        total = sum(weight for _, (_, weight) in items)
        for arguments, (_, weight) in items[:-1]:
            if total <= self._max_bytes * 3 // 4:
                break
            self._known.pop(arguments, None)
            total -= weight
        self._bytes = total


_memos: list[Memo[Any]] = []


def memoized(max_bytes: int, weigh: Callable[..., int]) -> Callable[[Callable[..., _Result]], Memo[_Result]]:
    """Make a Memo that `clear_memos` clears. `weigh` takes a result and its arguments, and gives bytes."""

    def decorate(function: Callable[..., _Result]) -> Memo[_Result]:
        _memos.append(memo := Memo(function, weigh, max_bytes))
        return memo

    return decorate


def clear_memos() -> None:
    """Forget the results of all memoized functions."""
    for memo in _memos:
        memo.clear()


def interned(make: Callable[..., _Result]) -> Callable[..., _Result]:
    """Make equal arguments give the very same object, for as long as anything holds that."""
    alive: WeakValueDictionary[Hashable, _Result] = WeakValueDictionary()

    def find(*arguments: Hashable) -> _Result:
        return alive.get(arguments) or alive.setdefault(arguments, make(*arguments))

    return find
