#version 450
// The least, the greatest or the median of a rectangle whose size is compiled in: the fast path of extreme.comp
// and of rank.comp.
// For MEDIAN, vkvision/ops/morphology/median_network.py supplies <network>.
// PARTS=2: a median's run is found in two turns, each of which needs fewer registers.
// Options: DATA_TYPE_* FILL_IMAGE_BORDERS_* CHANNELS=1 MINIMUM|MAXIMUM WINDOW_WIDTH=3 WINDOW_HEIGHT= ANCHOR_X= ROWS=1 RUN=
// Options: UPRIGHT VOLUME WINDOW_DEPTH=
#extension GL_GOOGLE_include_directive : require
#include "order.glsl"
#include "store.glsl"
#include "tile.glsl"

layout(binding = 4) uniform Params { int rows_above; ivec2 depths; } p;

#ifndef PARTS
#define PARTS 1
#endif

const int PART = RUN / PARTS, COLUMNS = PART + REACH;  // the elements under a turn's windows
#ifdef MEDIAN
const int KEPT_SLICES = WINDOW_DEPTH, KEPT_ROWS = WINDOW_HEIGHT + ROWS - 1;
#else
const int KEPT_SLICES = 1, KEPT_ROWS = ROWS;  // each row holds what is picked from a column of the window
#endif
uint keys[KEPT_SLICES][KEPT_ROWS][COLUMNS];

void take_row(int row, int turn, bool from_tile) {
    [[unroll]] for (int x = 0; x < SPAN; x++) {
        uvec4 run = tile_run(ivec2(x, row), p.rows_above, from_tile);
        [[unroll]] for (int i = 0; i < RUN; i++) {
            int column = x * RUN + i - START;
            uint key = key_of(run[i / SRC_PER_WORD], i);
#ifdef MEDIAN
            if (column >= 0 && column < COLUMNS && turn == 0) keys[KEPT_SLICES - 1][row][column] = key;
#if PARTS == 2
            if (column >= PART && column - PART < COLUMNS && turn == 1) keys[KEPT_SLICES - 1][row][column - PART] = key;
#endif
#else
            [[unroll]] for (int r = 0; r < ROWS; r++)
                if (column >= 0 && column < COLUMNS && row >= r && row < r + WINDOW_HEIGHT) keys[0][r][column] = pick(keys[0][r][column], key);
#endif
        }
    }
}

// Each slice moves the earlier ones down. An index that depended on it would have NVIDIA's compiler keep the keys in
// memory, even for a window of one slice.
void take_rows(int turn, bool from_tile) {
    [[unroll]] for (int z = 1; z < KEPT_SLICES; z++)
        [[unroll]] for (int r = 0; r < KEPT_ROWS; r++)
            [[unroll]] for (int i = 0; i < COLUMNS; i++) keys[z - 1][r][i] = keys[z][r][i];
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
    uint w[WINDOW_WIDTH * WINDOW_DEPTH * WINDOW_HEIGHT];
    [[unroll]] for (int x = 0; x < WINDOW_WIDTH; x++)
        [[unroll]] for (int z = 0; z < WINDOW_DEPTH; z++)
            [[unroll]] for (int y = 0; y < WINDOW_HEIGHT; y++) w[(x * WINDOW_DEPTH + z) * WINDOW_HEIGHT + y] = keys[z][r + y][first + x * CHANNELS];
#define ORDER(a, b) { uint low = min(w[a], w[b]); w[b] = max(w[a], w[b]); w[a] = low; }
#include <network>
#else
    uint key = NEVER_PICKED;
    [[unroll]] for (int x = 0; x < WINDOW_WIDTH; x++) key = pick(key, keys[0][r][first + x * CHANNELS]);
    return key;
#endif
}

void main() {
    Unpacked results[ROWS];
#if PARTS > 1
    [[unroll]] for (uint i = 0; i < ROWS * RUN; i++) results[i / RUN][i % RUN] = 0;
    [[dont_unroll]] for (int turn = 0; turn < PARTS; turn++)
#else
    const int turn = 0;
#endif
    {
        [[unroll]] for (int z = 0; z < KEPT_SLICES; z++)
            [[unroll]] for (int r = 0; r < KEPT_ROWS; r++)
                [[unroll]] for (int i = 0; i < COLUMNS; i++) keys[z][r][i] = NEVER_PICKED;
        if (tile_is_inside(p.rows_above)) {
            [[unroll]] for (int slice = 0; slice < WINDOW_DEPTH; slice++)
                enter_slice(slice, p.depths, p.rows_above, false), take_rows(turn, false);
        } else {
            [[unroll]] for (int slice = 0; slice < WINDOW_DEPTH; slice++) {
                if (turn == 0 || WINDOW_DEPTH > 1) enter_slice(slice, p.depths, p.rows_above, true);
                take_rows(turn, true);
            }
        }
        // Each turn moves the earlier results down, so that no index depends on it.
        [[unroll]] for (int r = 0; r < ROWS; r++)
            [[unroll]] for (int i = 0; i < RUN; i++)
                results[r][i] = i < RUN - PART ? results[r][i + PART] : bits_of(window_key(r, i - (RUN - PART)));
    }
    [[unroll]] for (int r = 0; r < ROWS; r++) store(grid_position() + ivec2(0, r), results[r]);
}
