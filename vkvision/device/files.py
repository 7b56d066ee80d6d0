"""Where caches go, and how files are written."""

import os
import uuid
from contextlib import suppress
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    """Return the folder of everything that vkvision caches."""
    return Path(os.environ.get("VKVISION_CACHE_DIR") or platformdirs.user_cache_path("vkvision")).expanduser()


def write_whole(path: Path, data: bytes) -> None:
    """Write a file so that nobody, now or after a failure, finds a part of it."""
    if path.exists() and not path.is_file():  # a pipe or a device is written to, never replaced
        path.write_bytes(data)
        return
    target = path.resolve()
    partial = target.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        partial.write_bytes(data)
        partial.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        with suppress(OSError):
            partial.unlink()
