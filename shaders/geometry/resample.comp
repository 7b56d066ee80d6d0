#version 450
// Resizing and pyramids: each result is a weighted sum of TAPS_X × TAPS_Y pixels, with weights by column and by row.
//
// Input 1 has a column, and input 2 a row, for each of the result's: where its taps start, and then their weights.
// TAPS_X or TAPS_Y may be 0, for any number (p.taps) along that axis; the other axis then stays as it is.
// With one tap each way, pixels are copied. WIDE_SUMS: sums take two words.
// SLIDE: rows of the result share rows of the input, whose sums are therefore kept.
#extension GL_GOOGLE_include_directive : require
#include "inputs.glsl"
#include "read.glsl"
#include "rounding.glsl"
#include "store.glsl"

layout(binding = 4) uniform Params { Rounding rounding; int taps; } p;

#if TAPS_X == 1 && TAPS_Y == 1
#define Sum uint
Sum add_tap(Sum sum, uint bits, uint weight) { return bits; }
Sum add_sum(Sum sum, Sum row, uint weight) { return row; }
uint finished(Sum sum) { return sum; }
#else
#if FLOAT_MATH
#define Sum float
// A zero weight must not let a NaN or an infinity in.
Sum add_sum(Sum sum, Sum row, uint weight) {
    precise float next = fma(row, uintBitsToFloat(weight), sum);
    return weight == 0 ? sum : next;
}
Sum add_tap(Sum sum, uint bits, uint weight) { return add_sum(sum, float_of(bits, SRC_TYPE), weight); }
#elif defined(WIDE_SUMS)
#define Sum Wide
Sum add_sum(Sum sum, Sum row, uint weight) { return wide_add(sum, wide_multiply(row, wide(int(weight)))); }
Sum add_tap(Sum sum, uint bits, uint weight) { return wide_add(sum, wide_signed_product(integer_of(bits, SRC_TYPE), int(weight))); }
#else
#define Sum int
Sum add_sum(Sum sum, Sum row, uint weight) { return sum + row * int(weight); }
Sum add_tap(Sum sum, uint bits, uint weight) { return add_sum(sum, integer_of(bits, SRC_TYPE), weight); }
#endif
uint finished(Sum sum) { return rounded_bits(sum, p.rounding); }
#endif

const int SAMPLES = RUN / GROUP;

// Entry 0 is the first tap's position.
uint column_entry(int x, int entry) { return input_element(1, S32, ivec2(x, entry), 0); }
uint row_entry(int y, int entry) { return input_element(2, S32, ivec2(entry, y), 0); }

// The pixel and the channel at which a sample starts. A run may end in padding.
ivec2 sample_start(int index) {
    uint element = uint(grid_position().x * RUN + index * GROUP);
    return ivec2(min(element / CHANNELS, geometry.images[INPUTS].width - 1), GROUP == CHANNELS ? 0 : element % CHANNELS);
}

void store_sums(ivec2 at, Sum sums[RUN]) {
    Unpacked result;
    [[unroll]] for (int i = 0; i < RUN; i++) result[i] = finished(sums[i]);
    store(at, result);
}

#if TAPS_X == 0 || TAPS_Y == 0
void main() {
    ivec2 run = grid_position();
    if (!inside_result(run)) return;
    Sum sums[RUN];
    [[unroll]] for (int i = 0; i < RUN; i++) sums[i] = Sum(0);
    // Taps that the tables put outside the image have no weight.
    for (int tap = 0; tap < p.taps + int(OPAQUE_ZERO); tap++) {
#if TAPS_Y == 0
        uvec4 values = load_run(ivec2(run.x, clamp(int(row_entry(run.y, 0)) + tap, 0, source_pixels().y - 1)));
        uint weight = row_entry(run.y, 1 + tap);
        [[unroll]] for (int i = 0; i < RUN; i++) sums[i] = add_tap(sums[i], element_bits(values[i / SRC_PER_WORD], i), weight);
#else
        [[unroll]] for (uint i = 0; i < RUN; i++) {
            ivec2 start = sample_start(int(i / GROUP));
            ivec2 pixel = ivec2(clamp(int(column_entry(start.x, 0)) + tap, 0, source_pixels().x - 1), run.y);
            sums[i] = add_tap(sums[i], read_mapped(pixel, start.y + int(i % GROUP)), column_entry(start.x, 1 + tap));
        }
#endif
    }
    store_sums(run, sums);
}

#else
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
    [[unroll]] for (int i = 0; i < RUN; i++) sums[i] = add_sum(tap == 0 ? Sum(0) : sums[i], row[i], weight);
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
#endif
