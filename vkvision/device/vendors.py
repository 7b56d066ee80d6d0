"""What Vulkan does not say about a vendor's GPUs. These are fields of `Capabilities`, which explains them."""

_AMD, _NVIDIA, _MESA = 0x1002, 0x10DE, 0x10005

_KNOWN = {
    _NVIDIA: (
        "cuda_sharing",
        "fast_int64",
        "fast_multiply",
        "keeps_nans",
        "many_registers",
        "packed_halves",
        "rounds_halves",
    ),
    _AMD: ("many_registers", "packed_halves"),
}
_OF_LAVAPIPE = ("fast_int64", "fast_multiply", "many_registers", "packed_halves", "rounds_halves")


def known_of(vendor: int, software: bool) -> tuple[str, ...]:
    """Return what holds for the vendor with this PCI number. It is always safe to assume less."""
    if vendor == _MESA and software:  # Mesa's driver for Apple's GPUs has that number too
        return _OF_LAVAPIPE
    return _KNOWN.get(vendor, ())
