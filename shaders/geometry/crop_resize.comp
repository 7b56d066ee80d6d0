#version 450
// Resizes a box of the input into each image of the output, with weights that it works out in integers.
//
// Input 1 has a box in each row, for STACK planes each. COPY: the nearest pixel is taken. ANTIALIAS: taps outside
// the box are dropped, and otherwise its edge is replicated.
// Options: DATA_TYPE_* CHANNELS=1 RUN=4 INPUTS=2 STACK=1 WIDE_SUMS COPY|BILINEAR|BICUBIC|CATMULL_ROM|AREA ANTIALIAS
#extension GL_GOOGLE_include_directive : require
#include "interpolate.glsl"
#include "reciprocal.glsl"
#include "resampling.glsl"

const int POSITION_BITS = 42, SHARE_BITS = 23, TOTAL_BITS = 22, PIXEL = 1 << SHARE_BITS;

// A box along one axis, as vkvision/ops/geometry/boxes.py packs it.
struct Side {
    Wide origin, step;  // of the results' centres, in the image's pixel edges
    int first, last;    // the pixels that it touches
    int reach;          // half the number of taps
    uint scale;         // 2^31 over the kernel's stretch; with AREA, half a step
};

// The taps of one position.
struct Taps {
    int first, offset;  // the first one's pixel, and how far that is from the position
    int shift, inverse;  // which divide by the sum of the shares
    int sum, mark;       // of the shares so far, and of the weights
};

uvec4 box_part(int index) { return input_unit(1, 4, row_start(geometry.images[1], int(plane_index() / STACK), 0), index); }
uint element_at(int element, int y, uint plane) { return input_element(0, SRC_TYPE, ivec2(source_column(element), y), plane); }

Side side_of(int axis) {
    uvec4 line = box_part(2 * axis), rest = box_part(2 * axis + 1);
    return Side(line.xy, line.zw, int(rest.x), int(rest.y), int(rest.z), rest.w);
}

Wide centre_of(Side side, int position) { return wide_add(side.origin, wide_multiply(side.step, Wide(position, 0))); }
int pixel_at(Wide centre) { return int(centre.y) >> POSITION_BITS - 32; }
int kept_within(Side side, int pixel, int size) { return clamp(clamp(pixel, side.first, side.last), 0, size - 1); }

int share_of(Side side, Taps taps, int tap) {
    int distance = abs(taps.offset + tap * PIXEL);
#ifdef AREA
    int share = clamp(PIXEL / 2 + int(side.scale) - distance, 0, min(2 * int(side.scale), PIXEL));
#else
    distance = int(wide_product(2 * distance, side.scale).y);
    int share = max(PIXEL - distance, 0);
#endif
#if TAPS == 4
    const int CUT = 32 - SHARE_BITS;
    ivec2 terms = early_and_late(uint(distance) << CUT);
    if (distance < PIXEL) share += terms.x - ((4 - QUARTERS) * terms.y >> 2) >> CUT;
    else if (distance < 2 * PIXEL) share = -(QUARTERS * terms.x >> CUT + 2);
#endif
#ifdef ANTIALIAS
    if (taps.first + tap < side.first || taps.first + tap > side.last) share = 0;
#endif
    return share;
}

Taps taps_at(Side side, int position) {
    Wide centre = centre_of(side, position) - Wide(0, 1 << POSITION_BITS - 33);
    int fraction = int(wide_shift_right(centre, POSITION_BITS - SHARE_BITS).x & PIXEL - 1), sum = 0;
    Taps taps = Taps(pixel_at(centre) + 1 - side.reach, (1 - side.reach) * PIXEL - fraction, 0, 0, 0, 0);
    for (int tap = 0; tap < 2 * side.reach; tap++) sum += share_of(side, taps, tap);
    taps.shift = 29 - findMSB(sum);
    taps.inverse = int(reciprocal(sum << taps.shift + 1) >> 1);
    return taps;
}

// Rounding the running sum keeps the total, and keeps errors from adding up.
uint next_weight(Side side, inout Taps taps, int tap) {
    const int CUT = 27 - TOTAL_BITS;
    int before = taps.mark;
    taps.sum += share_of(side, taps, tap);
    taps.mark = int(wide_signed_product(int(uint(taps.sum) << taps.shift), taps.inverse).y) + (1 << CUT - 1) >> CUT;
    return FLOAT_MATH == 1 ? floatBitsToUint(float(taps.mark - before) * (1.0 / (1 << TOTAL_BITS))) : uint(taps.mark - before);
}

void main() {
    ivec2 run = grid_position(), size = source_pixels();
    if (!inside_result(run)) return;
    Side across = side_of(0), down = side_of(1);
    uint plane = box_part(4).x * STACK + plane_index() % STACK;
    Sum sums[RUN];

#ifdef COPY
    int y = kept_within(down, pixel_at(centre_of(down, run.y)), size.y);
    [[unroll]] for (uint i = 0; i < RUN; i++) {
        ivec2 start = sample_start(int(i / GROUP));
        int x = kept_within(across, pixel_at(centre_of(across, start.x)), size.x);
        sums[i] = element_at(x * CHANNELS + start.y + int(i % GROUP), y, plane);
    }
#else
    Taps rows = taps_at(down, run.y), columns[SAMPLES];
    [[unroll]] for (int s = 0; s < SAMPLES; s++) columns[s] = taps_at(across, sample_start(s).x);
    [[unroll]] for (int i = 0; i < RUN; i++) sums[i] = Sum(0);

    // Columns are summed first, so that the samples share the inner loop's weights.
    for (int tap = 0; tap < 2 * across.reach; tap++) {
        int elements[SAMPLES];
        [[unroll]] for (int s = 0; s < SAMPLES; s++)
            elements[s] = kept_within(across, columns[s].first + tap, size.x) * CHANNELS + sample_start(s).y;
        Sum column[RUN];
        [[unroll]] for (int i = 0; i < RUN; i++) column[i] = Sum(0);
        rows.sum = rows.mark = 0;
        for (int row = 0; row < 2 * down.reach; row++) {
            int y = kept_within(down, rows.first + row, size.y);
            uint weight = next_weight(down, rows, row);
            [[unroll]] for (uint i = 0; i < RUN; i++)
                column[i] = add_tap(column[i], element_at(elements[i / GROUP] + int(i % GROUP), y, plane), weight);
        }
        [[unroll]] for (int s = 0; s < SAMPLES; s++) {
            uint weight = next_weight(across, columns[s], tap);
            [[unroll]] for (int i = s * GROUP; i < (s + 1) * GROUP; i++) sums[i] = add_sum(sums[i], column[i], weight);
        }
    }
#endif
    store_sums(run, sums);
}
