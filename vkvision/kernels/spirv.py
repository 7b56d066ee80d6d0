"""SPIR-V for a shader and its options, from the disk cache or else from glslang."""

import hashlib
from contextlib import suppress
from pathlib import Path

from vkvision.device.files import cache_folder, write_whole
from vkvision.kernels import glslang
from vkvision.kernels.sources import BuildOptions, parse_options, read_source
from vkvision.plan.launch import Supplied

_DIGEST_BYTES = hashlib.sha256().digest_size


def build_spirv(path: Path, build_options: BuildOptions, supplied: Supplied = ()) -> bytes:
    """Return the shader's SPIR-V. A cache that is damaged or cannot be written only costs time."""
    source, defines = read_source(path, supplied), parse_options(build_options)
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
