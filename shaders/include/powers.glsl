// Powers and logarithms in integers alone, which have the same bits on every device. Both are within 2^-18.
#ifndef POWERS_GLSL
#define POWERS_GLSL
#include "grid.glsl"
#include "wide.glsl"

// From 8.24 to 1.31, by Taylor's series of the fraction.
uint two_to_minus(uint x) {
    const uint TERMS[8] = {2147483648u, 1488522236u, 515882496u, 119194166u, 20654775u, 2863360u, 330788u, 32755u};
    uint sum = TERMS[7];
    [[unroll]] for (int i = 6; i >= 0; i--) sum = TERMS[i] - wide_product(sum, x << 8).y;
    return sum >> 1 >> min(x >> 24, 31u) << 1;
}

// From 8.24, which must be positive, to 8.24. The terms are a least-squares fit of -log2(1 - u) / u up to 1/2, in 4.28.
int minus_log2(int x) {
    const int TERMS[7] = {387281389, 193110022, 137598890, 32587904, 328501515, -440554878, 499015521};
    int top = findMSB(x), u = ~(x << 31 - top), sum = 0;
    [[unroll]] for (int i = 6; i >= 0; i--) sum = int(wide_signed_product(sum + TERMS[i], u).y);
    return (23 - top) * (1 << 24) + (sum >> 4);
}

#endif
