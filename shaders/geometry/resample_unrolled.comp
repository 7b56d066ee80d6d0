#version 450
// Resampling along both axes, with TAPS_X × TAPS_Y taps compiled in. It gives the bits of resample.comp.
//
// SLIDE: rows of the result share rows of the input, whose sums are therefore kept.
// Options: DATA_TYPE_* FILL_IMAGE_BORDERS_* CHANNELS=1 RUN=4 INPUTS=3 ROWS=2 TAPS_X=2 TAPS_Y=2 WIDE_SUMS COPY SLIDE UPRIGHT
#extension GL_GOOGLE_include_directive : require
#include "resampling.glsl"

// Neighbours that fit in one span are loaded as one.
const int JOINT = CHANNELS > 4 ? 1 : min(TAPS_X, 128 / (CHANNELS * SRC_BITS));

int firsts[SAMPLES], channels[SAMPLES];
uint weights[SAMPLES][TAPS_X];

// A row of the input, resampled along x.
Sum[RUN] row_sums(int y, bool inside) {
    Sum sums[RUN];
    if (!inside) y = border_index(y, source_pixels().y);
    [[unroll]] for (int s = 0; s < SAMPLES; s++) {
        uvec4 span;
        [[unroll]] for (uint tap = 0; tap < TAPS_X; tap++) {
            int x = firsts[s] + int(tap), place = int(tap % JOINT);
            if (inside && place == 0) span = load_span(ivec2(x * CHANNELS + channels[s], y), min(JOINT, TAPS_X - int(tap)) * GROUP);
            [[unroll]] for (int i = 0; i < GROUP; i++) {
                int element = place * GROUP + i;
                uint bits = inside ? element_bits(span[element / SRC_PER_WORD], element)
                                   : read_mapped(ivec2(border_index(x, source_pixels().x), y), channels[s] + i);
                sums[s * GROUP + i] = add_tap(tap == 0 ? Sum(0) : sums[s * GROUP + i], bits, weights[s][tap]);
            }
        }
    }
    return sums;
}

void add_row(inout Sum sums[RUN], Sum row[RUN], int y, int tap) {
    uint weight = row_entry(y, 1 + tap);
    [[unroll]] for (int i = 0; i < RUN; i++) sums[i] = add_sum(tap == 0 ? Sum(ZERO_SUM) : sums[i], row[i], weight);
}

void main() {
    ivec2 run = grid_position();
    if (!inside_result(run)) return;
    [[unroll]] for (int s = 0; s < SAMPLES; s++) {
        ivec2 start = sample_start(s);
        firsts[s] = int(column_entry(start.x, 0));
        channels[s] = start.y;
        [[unroll]] for (int tap = 0; tap < TAPS_X; tap++) weights[s][tap] = column_entry(start.x, 1 + tap);
    }

    int last = min(run.y + ROWS, result_elements().y) - 1;
    ivec2 end = ivec2(firsts[SAMPLES - 1] + TAPS_X, int(row_entry(last, 0)) + TAPS_Y);
    Sum sums[RUN];
    bool inside = inside_source(ivec2(firsts[0], row_entry(run.y, 0)), end * ivec2(CHANNELS, 1));

#ifdef SLIDE
    Sum kept[TAPS_Y][RUN];
    [[unroll]] for (uint i = 0; i < TAPS_Y * RUN; i++) kept[i / RUN][i % RUN] = Sum(0);
    int next = int(row_entry(run.y, 0));  // the row after the last that is kept
    for (int y = run.y; y <= last; y++) {
        int first = int(row_entry(y, 0));
        for (next = max(next, first); next < first + TAPS_Y; next++) {
            [[unroll]] for (int tap = 1; tap < TAPS_Y; tap++) kept[tap - 1] = kept[tap];
            kept[TAPS_Y - 1] = inside ? row_sums(next, true) : row_sums(next, false);
        }
        [[unroll]] for (int tap = 0; tap < TAPS_Y; tap++) add_row(sums, kept[tap], y, tap);
        store_sums(ivec2(run.x, y), sums);
    }
#else
    if (!inside) {
        [[dont_unroll]] for (int y = run.y; y <= last; y++) {
            [[dont_unroll]] for (int tap = 0; tap < TAPS_Y; tap++) add_row(sums, row_sums(int(row_entry(y, 0)) + tap, false), y, tap);
            store_sums(ivec2(run.x, y), sums);
        }
        return;
    }

    // No store comes between the loads, so they are all in flight together.
    Sum results[ROWS][RUN];
    [[unroll]] for (int r = 0; r < ROWS; r++) {
        int y = min(run.y + r, last);
        [[unroll]] for (int tap = 0; tap < TAPS_Y; tap++) add_row(results[r], row_sums(int(row_entry(y, 0)) + tap, true), y, tap);
    }
    [[unroll]] for (int r = 0; r < ROWS; r++) store_sums(run + ivec2(0, r), results[r]);
#endif
}
