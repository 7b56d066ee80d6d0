"""A call that is made soon, from another thread."""

import threading
import time
from collections.abc import Callable


class Reminder:
    """Calls `action` about `seconds` after `set`. Setting it again in the meantime changes nothing."""

    def __init__(self, seconds: float, action: Callable[[], None]) -> None:
        self._seconds, self._action = seconds, action
        self._due, self._stopped = threading.Event(), False
        # One lasting thread: starting a threading.Timer takes longer than a call on a Tensor may.
        self._thread = threading.Thread(target=self._serve, name="vkvision", daemon=True)
        self._thread.start()

    def set(self) -> None:
        """Ask for the call."""
        if not self._due.is_set():
            self._due.set()

    def stop(self) -> None:
        """End the thread. Left to Python's exit, it could be frozen with a lock in its hands."""
        self._stopped = True
        self._due.set()
        self._thread.join()

    def _serve(self) -> None:
        while not self._stopped and self._due.wait():
            time.sleep(self._seconds)
            self._due.clear()
            self._action()
