"""The few calls to CUDA's driver that sharing memory takes. It is loaded when first asked to share."""

import ctypes
import os
import weakref
from contextlib import suppress
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint, c_uint64, c_void_p
from functools import cache

from vkvision.native import _native

LEGACY_STREAM = 1  # as both CUDA and DLPack number it
_OPAQUE_FD, _DEVICE_MEMORY, _OUT_OF_MEMORY = 1, 2, 2


class _Import(ctypes.Structure):  # CUDA_EXTERNAL_MEMORY_HANDLE_DESC
    _fields_ = (("type", c_int), ("handle", c_uint64 * 2), ("size", c_uint64), ("rest", c_uint * 17))


class _Range(ctypes.Structure):  # CUDA_EXTERNAL_MEMORY_BUFFER_DESC
    _fields_ = (("offset", c_uint64), ("size", c_uint64), ("rest", c_uint * 17))


class _Rows(ctypes.Structure):  # either end of a CUDA_MEMCPY2D
    _fields_ = (
        ("corner", c_size_t * 2),
        ("type", c_int),
        ("host", c_void_p),
        ("address", c_uint64),
        ("array", c_void_p),
        ("pitch", c_size_t),
    )


class _Copy(ctypes.Structure):
    _fields_ = (("source", _Rows), ("target", _Rows), ("width", c_size_t), ("height", c_size_t))


@cache
def _driver() -> ctypes.CDLL:
    return ctypes.CDLL("libcuda.so.1")


def _call(name: str, *arguments: object) -> None:
    if status := getattr(_driver(), name)(*arguments):
        _driver().cuGetErrorName(status, byref(text := c_char_p()))
        error = MemoryError if status == _OUT_OF_MEMORY else _native.DeviceError
        raise error(f"CUDA failed in {name}: {(text.value or b'').decode() or status}")


class Mapping:
    """A buffer's memory, at `address` in CUDA for as long as this lives."""

    address: int


class Cuda:
    """The context that CUDA's libraries share on one device."""

    def __init__(self, ordinal: int, device: c_int) -> None:
        self.ordinal, self._context, self._process = ordinal, c_void_p(), os.getpid()
        _call("cuDevicePrimaryCtxRetain", byref(self._context), device)

    def synchronize(self) -> None:
        """Wait for the work of every stream."""
        self._call("cuCtxSynchronize")

    def map(self, buffer: _native.Buffer) -> Mapping:
        """Import a buffer that was made exportable."""
        (descriptor, size), memory, address = buffer.export_memory(), c_void_p(), c_uint64()
        try:
            self._call(
                "cuImportExternalMemory", byref(memory), byref(_Import(_OPAQUE_FD, (descriptor, 0), size))
            )
        except (MemoryError, _native.DeviceError):
            os.close(descriptor)  # which CUDA owns only on success
            raise
        weakref.finalize(mapping := Mapping(), self._unmap, memory, address).atexit = False
        self._call("cuExternalMemoryGetMappedBuffer", byref(address), memory, byref(_Range(0, size)))
        mapping.address = address.value
        return mapping

    def copy(self, source: tuple[int, int], target: tuple[int, int], row_bytes: int, rows: int) -> None:
        """Copy between (address, pitch) pairs, after the legacy stream's work, and wait for it."""
        if source[1] == target[1] == row_bytes or rows == 1:
            ends = (c_uint64(target[0]), c_uint64(source[0]))
            self._call("cuMemcpyDtoD_v2", *ends, c_size_t(row_bytes * rows))
        else:
            sides = (_Rows(type=_DEVICE_MEMORY, address=at, pitch=pitch) for at, pitch in (source, target))
            self._call("cuMemcpy2DUnaligned_v2", byref(_Copy(*sides, row_bytes, rows)))
        self._call("cuStreamSynchronize", c_void_p(LEGACY_STREAM))

    def _unmap(self, memory: c_void_p, address: c_uint64) -> None:
        with suppress(_native.DeviceError):
            self._call("cuMemFree_v2", address)
            self._call("cuDestroyExternalMemory", memory)

    def _call(self, name: str, *arguments: object) -> None:
        if os.getpid() != self._process:
            raise _native.DeviceError("CUDA cannot be used after fork")
        _call("cuCtxPushCurrent_v2", self._context)
        try:
            _call(name, *arguments)
        finally:
            _call("cuCtxPopCurrent_v2", byref(c_void_p()))


@cache
def cuda_device(uuid: bytes) -> Cuda | None:
    """Return the CUDA device that a Vulkan device also is, if CUDA is installed and sees it."""
    try:
        _call("cuInit", 0)
    except (OSError, _native.DeviceError):
        return None
    _call("cuDeviceGetCount", byref(count := c_int()))
    for ordinal in range(count.value):
        _call("cuDeviceGet", byref(device := c_int()), ordinal)
        _call("cuDeviceGetUuid_v2", found := ctypes.create_string_buffer(len(uuid)), device)
        if found.raw == uuid:
            return Cuda(ordinal, device)
    return None
