#version 450
// The median of rank_tiled.comp for U8, on two rows at once: a key is a pair of 16-bit floats. ROWS is 2.
// Byte b becomes 1 + b / 1024, so that keys and their differences are exact.
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#include "store.glsl"
#include "tile.glsl"

layout(binding = 4) uniform Params { int rows_above; } p;

const int COLUMNS = RUN + REACH;  // the elements under an invocation's windows
f16vec2 keys[WINDOW_HEIGHT][COLUMNS];

// Of element i of two runs, given the words that hold it.
f16vec2 paired(uint upper, uint lower, int i) {
    uint both = (i & 2) == 0 ? upper & 0xFFFFu | lower << 16 : upper >> 16 | lower & 0xFFFF0000u;
    return unpackFloat2x16(both >> 8 * (i & 1) & 0x00FF00FFu | 0x3C003C00u);
}

void take_rows(bool from_tile) {
    [[unroll]] for (int x = 0; x < SPAN; x++) {
        uvec4 upper = tile_run(ivec2(x, 0), p.rows_above, from_tile);
        [[unroll]] for (int row = 0; row < WINDOW_HEIGHT; row++) {
            uvec4 lower = tile_run(ivec2(x, row + 1), p.rows_above, from_tile);
            [[unroll]] for (int i = 0; i < RUN; i++) {
                int column = x * RUN + i - START;
                if (column >= 0 && column < COLUMNS) keys[row][column] = paired(upper[i / 4], lower[i / 4], i);
            }
            upper = lower;
        }
    }
}

// Sums and comparisons run on different units of a GPU, so some steps use one and some the other.
void order(inout f16vec2 a, inout f16vec2 b, bool by_sums) {
    precise f16vec2 excess = clamp(a - b, 0.0hf, 1.0hf);  // the sums are exact only in this order
    precise f16vec2 low = by_sums ? a - excess : min(a, b), high = by_sums ? b + excess : max(a, b);
    a = low, b = high;
}

f16vec2 window_key(int first) {
    f16vec2 w[WINDOW_WIDTH * WINDOW_HEIGHT];
    [[unroll]] for (int x = 0; x < WINDOW_WIDTH; x++)
        [[unroll]] for (int y = 0; y < WINDOW_HEIGHT; y++) w[x * WINDOW_HEIGHT + y] = keys[y][first + x * CHANNELS];
#define ORDER(a, b) order(w[a], w[b], a / WINDOW_HEIGHT == b / WINDOW_HEIGHT);
#include <network>
}

void main() {
    if (tile_is_inside(p.rows_above)) {
        take_rows(false);
    } else {
        load_tile(p.rows_above);
        take_rows(true);
    }
    Unpacked upper, lower;
    [[unroll]] for (int i = 0; i < RUN; i++) {
        uint both = packFloat2x16(window_key(i));
        upper[i] = both & 255u, lower[i] = both >> 16 & 255u;
    }
    store(grid_position(), upper);
    store(grid_position() + ivec2(0, 1), lower);
}
