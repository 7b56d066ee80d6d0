"""The failures that get a message rather than a traceback."""

from vkvision import DeviceError

EXPECTED = (ValueError, TypeError, OSError, MemoryError, ImportError, DeviceError)


def describe(error: BaseException) -> str:
    """Return what to tell the user."""
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error)
