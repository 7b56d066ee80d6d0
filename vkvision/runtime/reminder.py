"""A call that is made soon, from another thread."""

import threading
import time
from collections.abc import Callable
from queue import SimpleQueue


class Reminder:
    """Calls `action` about `seconds` after `set`. Setting it again in the meantime changes nothing."""

    def __init__(self, seconds: float, action: Callable[[], None]) -> None:
        self._seconds, self._action = seconds, action
        self._due = False
        # Unlike an Event, this has no lock that Ctrl-C could leave held.
        self._requests: SimpleQueue[bool] = SimpleQueue()
        # One lasting thread: starting a threading.Timer takes longer than a call on a Tensor may.
        self._thread = threading.Thread(target=self._serve, name="vkvision", daemon=True)
        self._thread.start()

    def set(self) -> None:
        """Ask for the call."""
        if not self._due:
            self._due = True
            self._requests.put(True)

    def stop(self) -> None:
        """Let the thread end."""
        self._requests.put(False)

    def join(self) -> None:
        """End the thread now. Left to Python's exit, it could be frozen with a lock in its hands."""
        self.stop()
        self._thread.join()

    def _serve(self) -> None:
        while self._requests.get():
            time.sleep(self._seconds)
            self._due = False
            self._action()
