"""How an image's rows lie in device memory."""

from vkvision.plan.spec import Spec

UNIFORM_BYTES = 16 << 10  # of every uniform binding
_CACHE_LINE = 128
ALIGNMENT = 256  # the most that any device asks of a binding's offset


def round_up(value: int, step: int) -> int:
    """Return the least multiple of `step` that is not below `value`."""
    return -(-value // step) * step


CHUNK = 16  # rows start on multiples of this many bytes, and shaders may overwrite a row's last chunk


def pitch_of(row_bytes: int) -> int:
    """Return the room for a row. This is the rule of native/view.cpp."""
    return round_up(row_bytes, _CACHE_LINE if row_bytes >= 32 * _CACHE_LINE else CHUNK)


def dense_bytes(spec: Spec) -> int:
    """Return the room for an image."""
    return pitch_of(spec.row_bytes) * spec.height * spec.planes
