#version 450
// Correlation with the window's size compiled in and its rows in registers: the fast path of correlate.comp.
//
// UNROLL_ROWS: unroll over the window's rows too. UNDIVIDED: the divisor is 1.
// OUTPUTS=2: a second set of taps makes a second result. window_sum.glsl has further options.
#extension GL_GOOGLE_include_directive : require
#include "window_sum.glsl"
#include "rounding.glsl"
#include "store.glsl"
#include "tile.glsl"

#ifdef UNROLL_ROWS
#define OVER_ROWS [[unroll]]
#else
#define OVER_ROWS [[dont_unroll]]
#endif

layout(binding = 4) uniform Params { Rounding rounding; ivec2 size, anchor; uint divisor_bits; } p;
Sum sums[OUTPUTS][ROWS][RUN];

// Adds a row of the window to all of this invocation's sums.
void add_row(int pass, int row, bool from_tile) {
    [[unroll]] for (int r = 0; r < ROWS; r++) {
        [[unroll]] for (int x = 0; x < SPAN; x++) {
            uvec4 run = tile_run(ivec2(x, r + row), p.anchor.y, from_tile);
            [[unroll]] for (int i = 0; i < SRC_WORDS; i++) words[x * SRC_WORDS + i] = run[i];
        }
        [[unroll]] for (int which = 0; which < OUTPUTS; which++)
            [[unroll]] for (int i = 0; i < RUN; i++)
                sums[which][r][i] = add_window_row(sums[which][r][i], which, pass * WINDOW_HEIGHT + row, START + i);
    }
}

void start_pass(int pass) {
    [[unroll]] for (int which = 0; which < OUTPUTS; which++)
        [[unroll]] for (int r = 0; r < ROWS; r++)
            [[unroll]] for (int i = 0; i < RUN; i++) sums[which][r][i] = pass == 0 ? Sum(0) : sums[which][r][i] * 256;
}

Unpacked finished(Sum run[RUN]) {
    Unpacked result;
#ifdef ESTIMATED
    [[unroll]] for (int i = 0; i < RUN; i++) {
        Wide sum = Wide(run[i].x, int(round((uintBitsToFloat(run[i].y) - float(run[i].x)) / 4294967296.0)));
        Wide size = wide_shift_right(wide_add(wide_abs(sum), p.rounding.bias), p.divisor_bits);
        result[i] = saturated(size.y == 0 ? size.x : ~0u, wide_is_negative(sum), DST_TYPE);
    }
#elif defined(UNDIVIDED)
    [[unroll]] for (int i = 0; i < RUN; i++) result[i] = saturated(run[i], DST_TYPE);
#else
    [[unroll]] for (int i = 0; i < RUN; i++) result[i] = rounded_bits(run[i], p.rounding);
#endif
    return result;
}

void main() {
    if (tile_is_inside(p.anchor.y)) {
        [[unroll]] for (int pass = 0; pass < PASSES; pass++) {
            start_pass(pass);
            OVER_ROWS for (int row = 0; row < WINDOW_HEIGHT; row++) add_row(pass, row, false);
        }
    } else {
        load_tile(p.anchor.y);
        [[dont_unroll]] for (int pass = 0; pass < PASSES; pass++) {
            start_pass(pass);
            [[dont_unroll]] for (int row = 0; row < WINDOW_HEIGHT; row++) add_row(pass, row, true);
        }
    }

    [[unroll]] for (int r = 0; r < ROWS; r++) store(grid_position() + ivec2(0, r), finished(sums[0][r]), finished(sums[OUTPUTS - 1][r]));
}
