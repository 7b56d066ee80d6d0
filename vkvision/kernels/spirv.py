"""SPIR-V for a shader and its options, from the disk cache or else from glslang."""

import hashlib
import math
import os
import re
from contextlib import suppress
from pathlib import Path

from vkvision.device.files import cache_folder, write_whole
from vkvision.kernels import glslang
from vkvision.kernels.sources import BuildOptions, Source, parse_options

_DIGEST_BYTES = hashlib.sha256().digest_size
_ENTRY_NAME = re.compile("[0-9a-f]{64}")
_REVISION = 3  # of what we do to glslang, and to its input and output
MAX_CACHE_BYTES = 256 << 20

_written_since_pruning: float = math.inf  # so that each process prunes when it first writes


def build_spirv(source: Source, build_options: BuildOptions) -> bytes:
    """Return the shader's SPIR-V. A cache that is damaged or cannot be written only costs time."""
    defines = parse_options(build_options)
    key = hashlib.sha256(
        repr((glslang.version(), _REVISION, defines, *source.texts.values())).encode()
    ).hexdigest()
    entry = cache_folder() / "spirv" / key

    with suppress(OSError):
        stored = entry.read_bytes()
        if stored[:_DIGEST_BYTES] == hashlib.sha256(stored[_DIGEST_BYTES:]).digest():
            with suppress(OSError):
                os.utime(entry)  # those that were used longest ago go first
            return stored[_DIGEST_BYTES:]

    spirv = glslang.compile_glsl(source, defines).spirv
    with suppress(OSError):
        entry.parent.mkdir(parents=True, exist_ok=True)
        write_whole(entry, hashlib.sha256(spirv).digest() + spirv)
        _note_written(entry.parent, len(spirv))
    return spirv


def _note_written(folder: Path, size: int) -> None:
    """Keep the cache within its limit, without listing it for every new shader."""
    global _written_since_pruning
    _written_since_pruning += size
    if _written_since_pruning < MAX_CACHE_BYTES // 8:
        return
    _written_since_pruning = 0
    entries = []
    for path in folder.iterdir():
        with suppress(OSError):  # another process may be pruning too
            if _ENTRY_NAME.fullmatch(path.name):
                entries.append(((status := path.stat()).st_mtime_ns, status.st_size, path))
    room = MAX_CACHE_BYTES * 7 // 8
    for _, entry_bytes, path in sorted(entries, reverse=True):
        room -= entry_bytes
        if room < 0:
            with suppress(OSError):
                path.unlink()
