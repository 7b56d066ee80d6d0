#version 450
// The least, the greatest or the median of a rectangle whose size is compiled in: the fast path of rank.comp.
// For MEDIAN, vkvision/ops/morphology/median_network.py supplies <network>.
#extension GL_GOOGLE_include_directive : require
#include "order.glsl"
#include "store.glsl"
#include "window.glsl"

layout(binding = 4) uniform Params { int rows_above; } p;

const int COLUMNS = RUN + REACH;  // the elements under an invocation's windows
#ifdef MEDIAN
const int KEPT_ROWS = WINDOW_HEIGHT + ROWS - 1;
#else
const int KEPT_ROWS = ROWS;  // each holds what is picked from a column of the window
#endif
uint keys[KEPT_ROWS][COLUMNS];

void take_row(int row, bool from_tile) {
    [[unroll]] for (int x = 0; x < SPAN; x++) {
        uvec4 run = tile_run(ivec2(x, row), p.rows_above, from_tile);
        [[unroll]] for (int i = 0; i < RUN; i++) {
            int column = x * RUN + i - START;
            if (column < 0 || column >= COLUMNS) continue;
            uint key = key_of(run[i / SRC_PER_WORD], i);
#ifdef MEDIAN
            keys[row][column] = key;
#else
            [[unroll]] for (int r = 0; r < ROWS; r++)
                if (row >= r && row < r + WINDOW_HEIGHT) keys[r][column] = pick(keys[r][column], key);
#endif
        }
    }
}

void take_rows(bool from_tile) {
#if defined(MEDIAN) || WINDOW_HEIGHT <= 9
    [[unroll]]
#else
    [[dont_unroll]]
#endif
    for (int row = 0; row < WINDOW_HEIGHT + ROWS - 1; row++) take_row(row, from_tile);
}

uint window_key(int r, int first) {
#ifdef MEDIAN
    // Neighbouring windows sort some of the same columns, which the compiler does once.
    uint w[WINDOW_WIDTH * WINDOW_HEIGHT];
    [[unroll]] for (int x = 0; x < WINDOW_WIDTH; x++)
        [[unroll]] for (int y = 0; y < WINDOW_HEIGHT; y++) w[x * WINDOW_HEIGHT + y] = keys[r + y][first + x * CHANNELS];
#define ORDER(a, b) { uint low = min(w[a], w[b]); w[b] = max(w[a], w[b]); w[a] = low; }
#include <network>
#else
    uint key = NEVER_PICKED;
    [[unroll]] for (int x = 0; x < WINDOW_WIDTH; x++) key = pick(key, keys[r][first + x * CHANNELS]);
    return key;
#endif
}

void main() {
    [[unroll]] for (int r = 0; r < KEPT_ROWS; r++)
        [[unroll]] for (int i = 0; i < COLUMNS; i++) keys[r][i] = NEVER_PICKED;
    if (tile_is_inside(p.rows_above)) {
        take_rows(false);
    } else {
        load_tile(p.rows_above);
        take_rows(true);
    }

    [[unroll]] for (int r = 0; r < ROWS; r++) {
        Unpacked result;
        [[unroll]] for (int i = 0; i < RUN; i++) result[i] = bits_of(window_key(r, i));
        store(grid_position() + ivec2(0, r), result);
    }
}
