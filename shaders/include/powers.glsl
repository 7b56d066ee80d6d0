// Powers and logarithms in integers alone, which have the same bits on every device. Both are within 2^-18.
// The series are written out, because SwiftShader gives each inlined call and table its own place on a small stack.
#ifndef POWERS_GLSL
#define POWERS_GLSL
#include "grid.glsl"
#include "wide.glsl"

// From 8.24 to 1.31, by Taylor's series of the fraction.
uint two_to_minus(uint x) {
    uint fraction = x << 8, sum = 32755u, low;
#define TERM(term) umulExtended(sum, fraction, sum, low), sum = term - sum
    TERM(330788u), TERM(2863360u), TERM(20654775u), TERM(119194166u), TERM(515882496u), TERM(1488522236u), TERM(2147483648u);
#undef TERM
    return sum >> 1 >> min(x >> 24, 31u) << 1;
}

// From 8.24, which must be positive, to 8.24. The terms are a least-squares fit of -log2(1 - u) / u up to 1/2, in 4.28.
int minus_log2(int x) {
    int top = findMSB(x), u = ~(x << 31 - top), sum = 0, low;
#define TERM(term) imulExtended(sum + (term), u, sum, low)
    TERM(499015521), TERM(-440554878), TERM(328501515), TERM(32587904), TERM(137598890), TERM(193110022), TERM(387281389);
#undef TERM
    return (23 - top) * (1 << 24) + (sum >> 4);
}

#endif
