"""SPIR-V for a shader and its options, from the disk cache or else from glslang."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

import platformdirs

from vkvision.kernels import glslang
from vkvision.kernels.files import write_whole
from vkvision.kernels.sources import BuildOptions, parse_options, read_source

_DIGEST_BYTES = hashlib.sha256().digest_size


def cache_folder() -> Path:
    """Return the folder of everything that vkvision caches."""
    return Path(os.environ.get("VKVISION_CACHE_DIR") or platformdirs.user_cache_path("vkvision")).expanduser()


def build_spirv(path: Path, build_options: BuildOptions) -> bytes:
    """Return the shader's SPIR-V. A cache that is damaged or cannot be written only costs time."""
    source, defines = read_source(path), parse_options(build_options)
    key = hashlib.sha256(repr((glslang.version(), defines, *source.texts.values())).encode()).hexdigest()
    entry = cache_folder() / "spirv" / key

    with suppress(OSError):
        stored = entry.read_bytes()
        if stored[:_DIGEST_BYTES] == hashlib.sha256(stored[_DIGEST_BYTES:]).digest():
            return stored[_DIGEST_BYTES:]

    spirv = glslang.compile_glsl(source, defines)
    with suppress(OSError):
        entry.parent.mkdir(parents=True, exist_ok=True)
        write_whole(entry, hashlib.sha256(spirv).digest() + spirv)
    return spirv
