#version 450
// The least, the greatest or the median of a rectangle whose size is compiled in: the fast path of rank.comp.
// For MEDIAN, vkvision/ops/morphology/median_network.py supplies <network>.
// PARTS=2: a median's run is found in two turns, each of which needs fewer registers.
// Options: DATA_TYPE_* FILL_IMAGE_BORDERS_* CHANNELS=1 MINIMUM|MAXIMUM WINDOW_WIDTH=3 WINDOW_HEIGHT= ANCHOR_X= ROWS=1 RUN=
#extension GL_GOOGLE_include_directive : require
#include "order.glsl"
#include "store.glsl"
#include "window.glsl"

layout(binding = 4) uniform Params { int rows_above; } p;

#ifndef PARTS
#define PARTS 1
#endif

const int PART = RUN / PARTS, COLUMNS = PART + REACH;  // the elements under a turn's windows
#ifdef MEDIAN
const int KEPT_ROWS = WINDOW_HEIGHT + ROWS - 1;
#else
const int KEPT_ROWS = ROWS;  // each holds what is picked from a column of the window
#endif
uint keys[KEPT_ROWS][COLUMNS];

void take_row(int row, int turn, bool from_tile) {
    [[unroll]] for (int x = 0; x < SPAN; x++) {
        uvec4 run = tile_run(ivec2(x, row), p.rows_above, from_tile);
        [[unroll]] for (int i = 0; i < RUN; i++) {
            int column = x * RUN + i - START;
            uint key = key_of(run[i / SRC_PER_WORD], i);
#ifdef MEDIAN
            if (column >= 0 && column < COLUMNS && turn == 0) keys[row][column] = key;
#if PARTS == 2
            if (column >= PART && column - PART < COLUMNS && turn == 1) keys[row][column - PART] = key;
#endif
#else
            [[unroll]] for (int r = 0; r < ROWS; r++)
                if (column >= 0 && column < COLUMNS && row >= r && row < r + WINDOW_HEIGHT) keys[r][column] = pick(keys[r][column], key);
#endif
        }
    }
}

void take_rows(int turn, bool from_tile) {
#if defined(MEDIAN) || WINDOW_HEIGHT <= 9
    [[unroll]]
#else
    [[dont_unroll]]
#endif
    for (int row = 0; row < WINDOW_HEIGHT + ROWS - 1; row++) take_row(row, turn, from_tile);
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
    Unpacked results[ROWS];
#if PARTS > 1
    [[dont_unroll]] for (int turn = 0; turn < PARTS; turn++)
#else
    const int turn = 0;
#endif
    {
        [[unroll]] for (int r = 0; r < KEPT_ROWS; r++)
            [[unroll]] for (int i = 0; i < COLUMNS; i++) keys[r][i] = NEVER_PICKED;
        if (tile_is_inside(p.rows_above)) {
            take_rows(turn, false);
        } else {
            if (turn == 0) load_tile(p.rows_above);
            take_rows(turn, true);
        }
        // Each turn moves the earlier results down, so that no index depends on it.
        [[unroll]] for (int r = 0; r < ROWS; r++)
            [[unroll]] for (int i = 0; i < RUN; i++)
                results[r][i] = i < RUN - PART ? results[r][i + PART] : bits_of(window_key(r, i - (RUN - PART)));
    }
    [[unroll]] for (int r = 0; r < ROWS; r++) store(grid_position() + ivec2(0, r), results[r]);
}
