"""A call that is made soon, from another thread, unless the process ends first."""

import threading
import time
from collections.abc import Callable


class Reminder:
    """Calls `action` about `seconds` after `set`. Setting it again in the meantime changes nothing."""

    def __init__(self, seconds: float, action: Callable[[], None]) -> None:
        self._seconds, self._action = seconds, action
        self._due = threading.Event()
        # One lasting thread: starting a threading.Timer takes longer than a call on a Tensor may.
        threading.Thread(target=self._serve, name="vkvision", daemon=True).start()

    def set(self) -> None:
        """Ask for the call."""
        if not self._due.is_set():
            self._due.set()

    def _serve(self) -> None:
        while self._due.wait():
            time.sleep(self._seconds)
            self._due.clear()
            self._action()
