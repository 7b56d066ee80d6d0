"""The stream's two seams for tests: a log of what it does, and memory that shows misuse."""

import json

import numpy as np

from vkvision.runtime.context import current_context

POISON = 0xFE


class Log:
    """What the current stream has done since this was made or cleared."""

    def __init__(self):
        self._stream, self._events = current_context().stream, []
        self._stream.start_log()

    def events(self):
        self._events += self._stream.take_log()
        return self._events

    def names(self, *kinds):
        """Return what happened, of these kinds, in order."""
        return [kind for kind, _, _ in self.events() if kind in kinds]

    def amounts(self, wanted):
        """Return the work or the bytes of each event of a kind."""
        return [amount for kind, amount, _ in self.events() if kind == wanted]

    def __iter__(self):
        """Yield the name and the options of the kernel of each dispatch command."""
        return (json.loads(kernel) for kind, _, kernel in self.events() if kind == "dispatch")

    def __len__(self):
        return len(self.amounts("dispatch"))

    def __getitem__(self, index):
        return list(self)[index]

    def clear(self):
        self.events().clear()

    def stop(self):
        self._stream.stop_log()


class Guards:
    """While this is in place, every block is filled with poison, is followed by a guard, and is used once."""

    def __init__(self):
        self._context = current_context()
        self._context.stream.guarded = True

    def take_damage(self):
        """Return how many guards have been written to."""
        guards = self._context.stream.take_guards(self._context)
        return sum(bool(np.any(guard.numpy() != POISON)) for guard in guards)

    def stop(self):
        self._context.stream.guarded = False
