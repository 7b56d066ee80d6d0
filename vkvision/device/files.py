"""Where caches go, and how files are written."""

import os
import shutil
import sys
import uuid
from contextlib import suppress
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    """Return the folder of everything that vkvision caches."""
    return Path(os.environ.get("VKVISION_CACHE_DIR") or platformdirs.user_cache_path("vkvision")).expanduser()


def write_whole(path: Path, data: bytes) -> None:
    """Write a file so that nobody, now or after a failure, finds a part of it. It keeps its permissions."""
    if path.exists() and not path.is_file():  # a pipe or a device is written to, never replaced
        path.write_bytes(data)
        return
    target = path.resolve()
    partial = target.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        if replaces := target.exists():
            partial.touch(0o600)  # private until it has the permissions of the old one
        partial.write_bytes(data)
        if replaces:
            _inherit(partial, target)
        partial.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        with suppress(OSError):
            partial.unlink()


def _inherit(new: Path, old: Path) -> None:
    """Give a file the other's mode and access lists, and its owner and group as far as we may."""
    if sys.platform != "win32":
        status = old.stat()
        for owner, group in ((-1, status.st_gid), (status.st_uid, -1)):
            with suppress(OSError):
                os.chown(new, owner, group)
    with suppress(OSError):  # FAT and some network shares have no modes
        shutil.copystat(old, new)
        os.utime(new)
