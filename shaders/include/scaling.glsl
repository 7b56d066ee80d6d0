// Scaling by powers of two, which is exact. It keeps the squares of very large and very small floats in range.
#ifndef SCALING_GLSL
#define SCALING_GLSL

const uint INFINITY_BITS = 0x7F800000u;

// The bits of a float's absolute value. They compare as it does, with NaN above infinity.
uint size_bits(float value) { return floatBitsToUint(value) & 0x7FFFFFFFu; }

// The power of two that is near a size, given its bits. Both it and its reciprocal are normal numbers.
int power_near(uint size) { return clamp(int(size >> 23) - 127, -126, 126); }

float two_to_the(int power) { return intBitsToFloat(power + 127 << 23); }

#endif
