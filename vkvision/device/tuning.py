"""The choices among equivalent kernels that ``vkvision tune`` found best on a device."""

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import TypeVar

from vkvision.device.files import cache_folder, write_whole

_Choice = TypeVar("_Choice")


def tuning_file(device: str) -> Path:
    """Return where this release keeps its winners for the device with this description."""
    name = hashlib.sha256(f"{version('vkvision')} {device}".encode()).hexdigest()[:32]
    return cache_folder() / "tuning" / f"{name}.json"


class Tuning:
    """Winners by kind of kernel. A winner only names one of the candidates that an operator offers.

    So whatever the file holds, a kernel stays within the device's limits and gives the same result.
    """

    def __init__(self, winners: Mapping[str, str] | None = None) -> None:
        self.winners = dict(winners or {})

    @classmethod
    def load(cls, path: Path) -> "Tuning":
        """Read a file. One that is missing or damaged gives the defaults."""
        with suppress(OSError, ValueError, RecursionError):
            if isinstance(winners := json.loads(path.read_bytes()), dict):
                return cls(winners)
        return cls()

    def save(self, path: Path) -> None:
        """Write a file."""
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, json.dumps(self.winners, indent=1, sort_keys=True).encode())

    def choose(self, kind: str, default: _Choice, candidates: Callable[[], Iterable[_Choice]]) -> _Choice:
        """Return the winner among the candidates for this kind of kernel, or else the default."""
        if kind not in self.winners:
            return default
        return next((each for each in candidates() if repr(each) == self.winners[kind]), default)
