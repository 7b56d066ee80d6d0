// Elements as unsigned keys that sort as their values do, for filters that pick one. Picking keeps the bits.
// Options: MINIMUM, MAXIMUM (the default) or MEDIAN.
// -0 sorts below +0, and a NaN last; for MINIMUM first, so that it is picked.
#ifndef ORDER_GLSL
#define ORDER_GLSL
#include "types.glsl"

#if defined(MINIMUM) + defined(MAXIMUM) + defined(MEDIAN) > 1
#error define only one of MINIMUM, MAXIMUM and MEDIAN
#endif

const uint ALL_BITS = ~0u >> (32 - SRC_BITS), SIGN_BIT = 1u << (SRC_BITS - 1);

#ifdef MINIMUM
#define pick min
const uint NEVER_PICKED = ALL_BITS;
#else
#define pick max
const uint NEVER_PICKED = 0;
#endif

// Of an element, given the word that holds it and its index in a row or a run.
uint key_of(uint word, int index) {
    uint bits = element_bits(word, index);
#if SRC_FLOAT
    const uint INFINITY = SRC_BITS == 16 ? 0x7C00u : 0x7F800000u;
    return (bits & ~SIGN_BIT) > INFINITY ? NEVER_PICKED ^ ALL_BITS : bits ^ (bits >= SIGN_BIT ? ALL_BITS : SIGN_BIT);
#elif SRC_SIGNED
    return bits ^ SIGN_BIT;
#else
    return bits;
#endif
}

uint bits_of(uint key) {
#if SRC_FLOAT
    return key ^ (key >= SIGN_BIT ? SIGN_BIT : ALL_BITS);
#elif SRC_SIGNED
    return key ^ SIGN_BIT;
#else
    return key;
#endif
}

#endif
