// 64-bit two's complement integers as (low, high) words, since many devices have no int64.
// VK_INT64: the device has it. The same bits then take a third to a half of the instructions on NVIDIA.
#ifndef WIDE_GLSL
#define WIDE_GLSL

#define Wide uvec2

Wide wide(int value) { return Wide(value, value >> 31); }
bool wide_is_negative(Wide a) { return int(a.y) < 0; }
Wide wide_negate(Wide a) { return Wide(-a.x, ~a.y + uint(a.x == 0)); }
Wide wide_abs(Wide a) { return wide_is_negative(a) ? wide_negate(a) : a; }

#ifdef VK_INT64
#extension GL_ARB_gpu_shader_int64 : require
Wide wide_add(Wide a, Wide b) { return unpackUint2x32(packUint2x32(a) + packUint2x32(b)); }
Wide wide_product(uint a, uint b) { return unpackUint2x32(uint64_t(a) * uint64_t(b)); }
Wide wide_signed_product(int a, int b) { return unpackUint2x32(uint64_t(int64_t(a) * int64_t(b))); }
uint word_from(Wide a, uint first) { return uint(packUint2x32(a) >> first); }
Wide wide_shift_right(Wide a, uint bits) { return unpackUint2x32(packUint2x32(a) >> bits); }
#extension GL_ARB_gpu_shader_int64 : disable  // or its names would be taken in users' kernels, on some devices only

#else
Wide wide_add(Wide a, Wide b) {
    uint carry, low = uaddCarry(a.x, b.x, carry);
    return Wide(low, a.y + b.y + carry);
}

Wide wide_product(uint a, uint b) {
    Wide product;
    umulExtended(a, b, product.y, product.x);
    return product;
}

Wide wide_signed_product(int a, int b) {
    ivec2 product;
    imulExtended(a, b, product.y, product.x);
    return Wide(product);
}

// The 32 bits from a bit of the low word on. A single shift by 32 would be undefined.
uint word_from(Wide a, uint first) { return a.x >> first | a.y << 1 << (31u - first); }

// Unsigned, by 0 to 63 bits.
Wide wide_shift_right(Wide a, uint bits) {
    uint part = bits & 31u;
    return bits < 32u ? Wide(word_from(a, part), a.y >> part) : Wide(a.y >> part, 0);
}
#endif

// The low half of the product, which is the same for signed and unsigned factors.
Wide wide_multiply(Wide a, Wide b) { return wide_product(a.x, b.x) + Wide(0, a.x * b.y + a.y * b.x); }

// The high half of the product of unsigned factors.
Wide wide_multiply_high(Wide a, Wide b) {
    Wide first = wide_add(wide_product(a.y, b.x), Wide(wide_product(a.x, b.x).y, 0));
    Wide second = wide_add(wide_product(a.x, b.y), Wide(first.x, 0));
    return wide_add(wide_add(wide_product(a.y, b.y), Wide(first.y, 0)), Wide(second.y, 0));
}

#endif
