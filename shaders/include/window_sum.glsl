// The weighted sum of one row of a window, whose pixels are in registers. Include this first.
//
// WIDE_SUMS: sums take two words, though taps take one.
// TAP_BYTES, 1 or 2: U8 pixels meet the taps four at a time, in packed dot products, one tap byte after another.
// ESTIMATED, for pixels below 2^22 and a divisor of 2, 4, 8 and so on: a wide sum is kept as its low word and a
// float, which is near enough to give the high one.
#ifndef WINDOW_SUM_GLSL
#define WINDOW_SUM_GLSL
#ifdef TAP_BYTES
#extension GL_EXT_spirv_intrinsics : require
#endif
#include "wide.glsl"
#include "window.glsl"

layout(binding = 6) uniform Taps { uvec4 first_taps[1024]; };
#if OUTPUTS == 2
layout(binding = 7) uniform OtherTaps { uvec4 second_taps[1024]; };
#define taps(index) (which == 0 ? first_taps[index] : second_taps[index])
#else
#define taps(index) first_taps[index]
#endif

#ifdef WIDE_SUMS
#define Sum Wide
#else
#define Sum Number
#endif

uint words[SPAN * SRC_WORDS];  // the runs under an invocation's windows

#ifdef TAP_BYTES
// OpSUDot on packed bytes, which this glslang has no built-in for.
spirv_instruction(extensions = ["SPV_KHR_integer_dot_product"], capabilities = [6018, 6019], id = 4452)
int dot_product(int signed_bytes, uint unsigned_bytes, spirv_literal int format);

// The taps are shifted to fit the pixels' words. `taps` is indexed by tap byte (the high one first) and window
// row, then by word, then by the byte of a word at which the window starts.
const int TAP_WORDS = (3 + REACH) / 4 + 1, PASSES = TAP_BYTES;

int add_window_row(int sum, int which, int row, int first) {
    [[unroll]] for (int i = 0; i < TAP_WORDS; i++)
        if (4 * i <= (first & 3) + REACH)
            sum += dot_product(int(taps(row * TAP_WORDS + i)[first & 3]), words[first / 4 + i], 0);
    return sum;
}
#else
// Each row of the window starts a new vector of `taps`.
const int TAP_VECTORS = (WINDOW_WIDTH + 3) / 4, PASSES = 1;

Sum add_window_row(Sum sum, int which, int row, int first) {
    [[unroll]] for (int i = 0; i < WINDOW_WIDTH; i++) {
        int element = first + i * CHANNELS;
        uint tap = taps(row * TAP_VECTORS + i / 4)[i & 3];
        Number value = element_value(words[element / SRC_PER_WORD], element);
#if FLOAT_MATH
        precise float next = fma(uintBitsToFloat(tap), value, sum);
        sum = next;
#elif defined(ESTIMATED)
        precise float real = intBitsToFloat(0x4B400000 + value) - 12582912.0;  // as a conversion, but faster
        sum = Wide(sum.x + tap * value, floatBitsToUint(fma(float(int(tap)), real, uintBitsToFloat(sum.y))));
#elif defined(WIDE_SUMS)
        sum = wide_add(sum, wide_signed_product(int(tap), value));
#else
        sum += int(tap) * value;
#endif
    }
    return sum;
}
#endif

#endif
