"""Exact integer division for shaders, as a multiplication and a shift."""

import struct


def pack_rounding(divisor: int, nearest: bool, sum_bits: int) -> bytes:
    """Return the struct Rounding of shaders/include/rounding.glsl, for sums of 32 or 64 bits.

    With magic = ceil(2**(sum_bits + shift) / divisor), the quotient of any n < 2**(sum_bits - 1) is exact
    (Granlund and Montgomery, "Division by invariant integers using multiplication", theorem 4.2).
    """
    if divisor == 1:
        # The magic number would need one more bit, but (n + 1) * (2**bits - 1) has n as its high half.
        bias, magic, shift = 1, (1 << sum_bits) - 1, 0
    else:
        shift = (divisor - 1).bit_length() - 1
        bias, magic = divisor // 2 if nearest else 0, -(-(1 << (sum_bits + shift)) // divisor)
    return struct.pack("2QIf8x", bias, magic, shift, 0.5 if nearest else 2.0)
