#version 450
// Correlation with the window's size compiled in and its rows in registers: the fast path of correlate.comp.
//
// UNROLL_ROWS: unroll over the window's rows too. WIDE_SUMS: sums take two words, though taps take one.
// TAP_BYTES, 1 or 2: U8 pixels meet the taps four at a time, in packed dot products, one tap byte after another.
// SIGNED_DOTS: those take signed bytes only, so the pixels are 128 less, which the end makes up for.
// FLOAT_SUMS: integer sums are below 2^24, and are kept in floats, which many GPUs multiply faster.
// OUTPUTS=2: a second set of taps makes a second result. UNDIVIDED: the divisor is 1.
// ESTIMATED, for pixels below 2^22 and a divisor of 2, 4, 8 and so on: a wide sum is kept as its low word and a
// float, which is near enough to give the high one.
// Options: DATA_TYPE_* FILL_IMAGE_BORDERS_* CHANNELS=1 RESULT_TYPE_* WINDOW_WIDTH=3 WINDOW_HEIGHT= ANCHOR_X= ROWS=1
// Options: TAP_BYTES= SIGNED_DOTS FLOAT_SUMS WIDE_SUMS ESTIMATED UNROLL_ROWS OUTPUTS= UNDIVIDED
// Options: UPRIGHT VOLUME WINDOW_DEPTH=
#extension GL_GOOGLE_include_directive : require
#ifdef TAP_BYTES
#extension GL_EXT_spirv_intrinsics : require
#endif
#include "rounding.glsl"
#include "store.glsl"
#include "tile.glsl"

#ifdef UNROLL_ROWS
#define OVER_ROWS [[unroll]]
#else
#define OVER_ROWS [[dont_unroll]]
#endif

layout(binding = 4) uniform Params { Rounding rounding; ivec2 size, anchor; uint divisor_bits, sum_of_128s; layout(offset = 64) ivec2 depths; } p;
layout(binding = 6) uniform Taps { uvec4 first_taps[1024]; };
#if OUTPUTS == 2
layout(binding = 7) uniform OtherTaps { uvec4 second_taps[1024]; };
#define taps(index) (which == 0 ? first_taps[index] : second_taps[index])
#else
#define taps(index) first_taps[index]
#endif

#ifdef WIDE_SUMS
#define Sum Wide
#elif defined(FLOAT_SUMS)
#define Sum float
#else
#define Sum Number
#endif

Sum sums[OUTPUTS][ROWS][RUN];
uint words[SPAN * SRC_WORDS];

#ifdef TAP_BYTES
// OpSDot or OpSUDot on packed bytes, which this glslang has no built-in for.
#ifdef SIGNED_DOTS
spirv_instruction(extensions = ["SPV_KHR_integer_dot_product"], capabilities = [6018, 6019], id = 4450)
int dot_product(int weights, int pixels, spirv_literal int format);
#define as_bytes(word) int(word ^ 0x80808080u)
#else
spirv_instruction(extensions = ["SPV_KHR_integer_dot_product"], capabilities = [6018, 6019], id = 4452)
int dot_product(int weights, uint pixels, spirv_literal int format);
#define as_bytes(word) word
#endif

// The taps are shifted to fit the pixels' words. `taps` is indexed by tap byte (the high one first) and window
// row, then by word, then by the byte of a word at which the window starts.
const int TAP_WORDS = (3 + REACH) / 4 + 1, PASSES = TAP_BYTES;

int add_window_row(int sum, int which, int row, int first) {
    [[unroll]] for (int i = 0; i < TAP_WORDS; i++)
        if (4 * i <= (first & 3) + REACH)
            sum = int(uint(sum) + dot_product(int(taps(row * TAP_WORDS + i)[first & 3]), as_bytes(words[first / 4 + i]), 0));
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
#elif defined(FLOAT_SUMS)
        sum += uintBitsToFloat(tap) * float(value);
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

// Adds a row of the window to all of this invocation's sums.
void add_row(int pass, int slice, int row, bool from_tile) {
    [[unroll]] for (int r = 0; r < ROWS; r++) {
        [[unroll]] for (int x = 0; x < SPAN; x++) {
            uvec4 run = tile_run(ivec2(x, r + row), p.anchor.y, from_tile);
            [[unroll]] for (int i = 0; i < SRC_WORDS; i++) words[x * SRC_WORDS + i] = run[i];
        }
        [[unroll]] for (int which = 0; which < OUTPUTS; which++)
            [[unroll]] for (int i = 0; i < RUN; i++)
                sums[which][r][i] = add_window_row(sums[which][r][i], which, (pass * WINDOW_DEPTH + slice) * WINDOW_HEIGHT + row, START + i);
    }
}

void start_pass(int pass) {
    [[unroll]] for (int which = 0; which < OUTPUTS; which++)
        [[unroll]] for (int r = 0; r < ROWS; r++)
            [[unroll]] for (int i = 0; i < RUN; i++) sums[which][r][i] = pass == 0 ? Sum(ZERO_SUM) : Sum(uint(sums[which][r][i]) << 8);
}

Unpacked finished(Sum run[RUN]) {
    Unpacked result;
#ifdef ESTIMATED
    [[unroll]] for (int i = 0; i < RUN; i++) {
        Wide sum = Wide(run[i].x, int(round((uintBitsToFloat(run[i].y) - float(run[i].x)) / 4294967296.0)));
        Wide size = wide_shift_right(wide_add(wide_abs(sum), p.rounding.bias), p.divisor_bits);
        result[i] = saturated(size.y == 0 ? size.x : ~0u, wide_is_negative(sum), DST_TYPE);
    }
#elif defined(WIDE_SUMS) || FLOAT_MATH
    [[unroll]] for (int i = 0; i < RUN; i++) result[i] = rounded_bits(run[i], p.rounding);
#else
    [[unroll]] for (int i = 0; i < RUN; i++) {
        int sum = int(run[i]);
#ifdef SIGNED_DOTS
        sum = int(sum + p.sum_of_128s);
#endif
#ifdef UNDIVIDED
        result[i] = saturated(sum, DST_TYPE);
#else
        result[i] = rounded_bits(sum, p.rounding);
#endif
    }
#endif
    return result;
}

void main() {
    if (tile_is_inside(p.anchor.y)) {
        [[unroll]] for (int pass = 0; pass < PASSES; pass++) {
            start_pass(pass);
            OVER_ROWS for (int slice = 0; slice < WINDOW_DEPTH; slice++) {
                enter_slice(slice, p.depths, p.anchor.y, false);
                OVER_ROWS for (int row = 0; row < WINDOW_HEIGHT; row++) add_row(pass, slice, row, false);
            }
        }
    } else {
#ifndef VOLUME
        load_tile(p.anchor.y);
#endif
        [[dont_unroll]] for (int pass = 0; pass < PASSES; pass++) {
            start_pass(pass);
#ifdef VOLUME
            [[dont_unroll]] for (int slice = 0; slice < WINDOW_DEPTH; slice++) {
                enter_slice(slice, p.depths, p.anchor.y, true);
                [[dont_unroll]] for (int row = 0; row < WINDOW_HEIGHT; row++) add_row(pass, slice, row, true);
            }
#else
            [[dont_unroll]] for (int row = 0; row < WINDOW_HEIGHT; row++) add_row(pass, 0, row, true);
#endif
        }
    }

    [[unroll]] for (int r = 0; r < ROWS; r++) store(grid_position() + ivec2(0, r), finished(sums[0][r]), finished(sums[OUTPUTS - 1][r]));
}
