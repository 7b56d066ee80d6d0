"""The one thread that builds shaders while calls go on.

Calls share no lock with it. They change the queue in single steps, so signal handlers and finalisers may too.
"""

import atexit
import logging
import os
import sys
import threading
from collections.abc import Callable, Hashable
from contextlib import suppress
from queue import SimpleQueue
from typing import NamedTuple

from vkvision.native._native import Expiry, refuse_after_fork

MAX_QUEUED = 64
_MAX_FAILURES = 1024
_FAILED = "vkvision goes on with a slower shader, because a faster one could not be built: %s"


class _Build(NamedTuple):
    work: Callable[[], object]
    expiry: Expiry


_queued: dict[Hashable, _Build] = {}  # the latest last
_running: dict[Hashable, _Build] = {}
_failed: set[Hashable] = set()
_wake: SimpleQueue[None] = SimpleQueue()
_threads: dict[None, threading.Thread] = {}  # at most one
# The thread holds `_busy` during a build, and passes `_gate` before it, so that whoever waits gets a turn.
_gate, _busy = threading.RLock(), threading.RLock()
_ended = False


def build_later(name: Hashable, work: Callable[[], object]) -> Expiry:
    """Queue a build, unless one of that name is under way. The latest is built first, and the oldest dropped.

    What this returns expires when the build has ended or has been dropped. For one that failed earlier, it
    never does.
    """
    if name in _failed or _ended:
        return Expiry()
    if build := _running.get(name):
        return build.expiry
    build = _queued.pop(name, None) or _Build(work, Expiry())
    if (other := _queued.setdefault(name, build)) is not build:  # another thread came between
        build.expiry.expired = True
    for oldest in list(_queued)[:-MAX_QUEUED]:
        _drop(oldest)
    if not _threads:
        thread = threading.Thread(target=_serve, name="vkvision builds", daemon=True)
        if _threads.setdefault(None, thread) is thread:
            with suppress(RuntimeError):  # Python is ending, or the system has no more threads
                thread.start()
    if _wake.empty():
        _wake.put(None)
    return other.expiry


def wait_for_builds() -> None:
    """Wait until the fast shaders that earlier calls have asked for are built. Later calls then run those.

    Results do not depend on this. Use it after a first call, before you time the next ones.

    Examples
    --------
    >>> image = vk.upload(np.zeros((48, 64), np.uint8))
    >>> first = vk.median(image, 3)
    >>> wait_for_builds()
    """
    refuse_after_fork()
    while _build_next():
        pass


def drop_builds() -> None:
    """Empty the queue, and forget the failures."""
    for name in list(_queued):
        _drop(name)
    _failed.clear()


def _drop(name: Hashable) -> None:
    if build := _queued.pop(name, None):
        build.expiry.expired = True


def _serve() -> None:
    while True:
        _wake.get()
        while _build_next():
            pass


def _build_next() -> bool:
    """Wait for the build that is running, and do the next one. Return False if there is none."""
    with _gate:
        pass
    with _busy:
        if _ended:
            return False
        try:
            name, build = _queued.popitem()
        except KeyError:
            return False
        try:
            _running[name] = build
            build.work()
        except Exception as error:
            if len(_failed) >= _MAX_FAILURES:
                _failed.pop()
            _failed.add(name)
            logging.getLogger("vkvision").warning(_FAILED, str(error))
        finally:
            _running.pop(name, None)
            build.expiry.expired = True
    return True


def _pause() -> None:
    """A child must not inherit the locks and the files of a compiler that is at work."""
    _gate.acquire()
    _busy.acquire()


def _resume() -> None:
    _busy.release()
    _gate.release()


@atexit.register
def _end() -> None:
    """Drivers unload soon after Python ends, and a build that is running then can crash the process."""
    global _ended
    _ended = True
    drop_builds()
    with _busy:
        pass


if sys.platform != "win32":
    os.register_at_fork(before=_pause, after_in_parent=_resume, after_in_child=_resume)
