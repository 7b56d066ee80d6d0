// What the searches of a distance transform share: their bindings, and squared distances, which are floats with FLOAT_COSTS.
#ifndef COSTS_GLSL
#define COSTS_GLSL

#if defined(NEAREST) && !defined(COARSEST)
#define LABELS 2
#else
#define LABELS 1
#endif
#ifndef INPUTS
#define INPUTS (LABELS + 1)
#endif
#ifndef NEAREST
#define RESULT_TYPE_S32
#endif
#include "inputs.glsl"
#include "store.glsl"

// Sums with the cost of a column without sites do not overflow.
#ifdef FLOAT_COSTS
#define Cost float
#define cost_of uintBitsToFloat
#define cost_bits floatBitsToUint
const float NO_SITE = 1e38;
#else
#define Cost uint
#define cost_of uint
#define cost_bits uint
const uint NO_SITE = 1u << 31;
#endif

Cost squared(int pixels, Cost spacing) {
    precise Cost size = Cost(abs(pixels)) * spacing, square = size * size;
    return square;
}

// The bits of SQUARES, or else of DISTANCES.
uint result_of(Cost best, Cost limit) {
#ifdef SQUARES
    return cost_bits(best);
#else
    float root = best > 0 ? sqrt(float(best)) : 0, whole = roundEven(root);
    return best < limit ? floatBitsToUint(Cost(whole) * Cost(whole) == best ? whole : root) : 0x7F800000u;
#endif
}

#endif
