// The input between its pixels: BILINEAR, BICUBIC, CATMULL_ROM, or else the pixel at the floor is copied.
// A sample is of GROUP channels at once.
#ifndef SAMPLE_GLSL
#define SAMPLE_GLSL
#include "interpolate.glsl"
#include "read.glsl"

// 32.32 fixed point. Half a weight step has been added, so that cutting the fraction short rounds it.
struct Point { Wide x, y; };

Wide row_value(Wide per_column, Wide per_row, Wide origin, uvec2 pixel) {
    return wide_add(origin, wide_add(wide_multiply(per_column, Wide(pixel.x, 0)), wide_multiply(per_row, Wide(pixel.y, 0))));
}

// Each of the three has x and then y.
Point affine_point(uvec4 per_column, uvec4 per_row, uvec4 origin, uvec2 pixel) {
    return Point(row_value(per_column.xy, per_row.xy, origin.xy, pixel), row_value(per_column.zw, per_row.zw, origin.zw, pixel));
}
Point moved(Point at, uvec4 step) { return Point(wide_add(at.x, step.xy), wide_add(at.y, step.zw)); }

ivec2 first_tap(Point at) { return ivec2(at.x.y, at.y.y) - (TAPS - 1) / 2; }

// Whether all the pixels of this sample are inside the image.
bool sample_is_inside(Point at) {
    return all(lessThan(uvec2(first_tap(at)), uvec2(max(source_pixels() - (TAPS - 1), 0))));
}

// The weighted sums of channels `channel` and on, for a sample that is inside.
void load_totals(Point at, int channel, out Total totals[GROUP]) {
    // Neighbours that fit in one span are loaded as one.
    const int JOINT = CHANNELS > 4 ? 1 : min(TAPS, CHANNELS * SRC_BITS <= 32 ? 4 : CHANNELS * SRC_BITS <= 64 ? 2 : 1);
    ivec2 first = first_tap(at) * ivec2(CHANNELS, 1) + ivec2(channel, 0);
    ivec4 across = weights_at(at.x.x), down = weights_at(at.y.x);
    [[unroll]] for (int y = 0; y < TAPS; y++) {
        uvec4 spans[TAPS], row;
        [[unroll]] for (int x = 0; x < TAPS; x += JOINT) spans[x] = load_span(first + ivec2(x * CHANNELS, y), JOINT * GROUP);
        [[unroll]] for (int i = 0; i < GROUP; i++) {
            [[unroll]] for (int x = 0; x < TAPS; x++) {
                int element = (x & JOINT - 1) * GROUP + i;
                row[x] = element_bits(spans[x & -JOINT][element / SRC_PER_WORD], element);
            }
            totals[i] = add_row(y == 0 ? Total(0) : totals[i], row, across, down[y]);
        }
    }
}

// The same for a sample anywhere.
void read_totals(Point at, int channel, out Total totals[GROUP]) {
    ivec2 size = source_pixels(), first = first_tap(at);
    ivec4 across = weights_at(at.x.x), down = weights_at(at.y.x), columns;
    [[unroll]] for (int x = 0; x < TAPS; x++) columns[x] = border_index(first.x + x, size.x);
    [[unroll]] for (int i = 0; i < GROUP; i++) totals[i] = Total(0);
#if TAPS == 4
    [[dont_unroll]]
#else
    [[unroll]]
#endif
    for (int y = 0; y < TAPS; y++) {
        int mapped = border_index(first.y + y, size.y);
        [[unroll]] for (int i = 0; i < GROUP; i++) {
            uvec4 row;
            [[unroll]] for (int x = 0; x < TAPS; x++) row[x] = read_mapped(ivec2(columns[x], mapped), channel + i);
            totals[i] = add_row(totals[i], row, across, down.x);
        }
        down = down.yzwx;
    }
}

// The bits of those channels. `nearest` is the rounding of integers.
uvec4 sample_bits(Total totals[GROUP], bool nearest) {
    uvec4 bits = uvec4(0);
    [[unroll]] for (int i = 0; i < GROUP; i++) bits[i] = interpolated(totals[i], nearest);
    return bits;
}

uvec4 load_sample(Point at, int channel, bool nearest) {
    Total totals[GROUP];
    load_totals(at, channel, totals);
    return sample_bits(totals, nearest);
}

uvec4 read_sample(Point at, int channel, bool nearest) {
    Total totals[GROUP];
    read_totals(at, channel, totals);
    return sample_bits(totals, nearest);
}

#endif
