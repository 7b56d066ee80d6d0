// Division by a number that only the shader knows, with the same bits on every device.
#ifndef RECIPROCAL_GLSL
#define RECIPROCAL_GLSL
#include "wide.glsl"

// Exactly 2^61 / z rounded up, for z from 2^30 to 2^31. A float only says where to look; it is made and read
// as bits, because conversions are slow.
uint reciprocal(uint z) {
    uint estimate = floatBitsToUint(1 / uintBitsToFloat(0x3F000000u + (z >> 7))) - 0x3E800000u << 7;
    Wide product = wide_product(estimate, z);
    int shortfall = -int(product.y << 16 | product.x >> 16);
    estimate += int(wide_signed_product(shortfall, int(estimate >> 2)).y) + (1 << 10) >> 11;
    return estimate + (estimate * z >> 31);
}

#endif
