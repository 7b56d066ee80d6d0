#version 450
// A bilinear affine warp of one channel of U8, whose workgroups first copy what they need to shared memory, border
// included. It is a fast path of warp.comp, in which finding a byte costs more than weighing it.
//
// The patch has up to PATCH_WORDS. It is kept as it is: laying it out for fewer loads costs more in occupancy.
// IN_TILE: a tile holds too little of the input for whole patches, so there are none.
// Options: FILL_IMAGE_BORDERS_* ROWS=4 PATCH_WORDS=2816 IN_TILE
#extension GL_GOOGLE_include_directive : require
#define BILINEAR 1
#define RUN 4
#include "sample.glsl"
#include "store.glsl"

layout(binding = 4) uniform Params {
    uvec4 per_column, per_row, origin;
    ivec2 lead;     // from the first tap of a workgroup's first pixel, to the top left of all its first taps
    uvec2 size;     // of a patch: words of the input across, and rows
    uint per_word;  // 2^20 / size.x, rounded up
    layout(offset = 84) bool nearest;
} p;

const uint LANES = gl_WorkGroupSize.x * gl_WorkGroupSize.y, AT_ONCE = 4;

shared uint patch_words[PATCH_WORDS + 1];  // the word after a sample's is read too

uint pitch() { return p.size.x | 1u; }  // an odd one spreads a column over the banks

ivec2 place_of(uint index) {
    uint y = index * p.per_word >> 20;
    return ivec2(index - y * p.size.x, y);
}

void keep(ivec2 place, uint word) { patch_words[place.y * pitch() + place.x] = word; }

void fill_patch(ivec2 corner) {
    uint count = p.size.x * p.size.y;
    if (!inside_source(corner, corner + ivec2(p.size) * ivec2(4, 1))) {
        for (uint i = gl_LocalInvocationIndex; i < count; i += LANES) {
            ivec2 at = corner + place_of(i) * ivec2(4, 1), next = pixel_and_channel(at.x);
            keep(place_of(i), read_word(next, border_index(at.y, source_pixels().y)));
        }
        return;
    }
    for (uint first = gl_LocalInvocationIndex; first < count; first += AT_ONCE * LANES) {
        ivec2 places[AT_ONCE];
        uint words[AT_ONCE];  // whose loads are in flight together
        [[unroll]] for (uint n = 0; n < AT_ONCE; n++) {
            places[n] = place_of(min(first + n * LANES, count - 1));
            ivec2 at = corner + places[n] * ivec2(4, 1);
            words[n] = source_words[4 * source_row(at.y) + source_column(at.x) / 4];
        }
        [[unroll]] for (uint n = 0; n < AT_ONCE; n++)
            if (first + n * LANES < count) keep(places[n], words[n]);
    }
}

// Four pixels of the patch, from column x on.
uint pixels_at(uint x, uint y) {
    uint first = y * pitch() + x / 4;
    return word_from(Wide(patch_words[first], patch_words[first + 1]), 8 * x & 31u);
}

uint patch_sample(Point at) {
#ifdef IN_TILE
    return (sample_is_inside(at) ? load_sample(at, 0, p.nearest) : read_sample(at, 0, p.nearest)).x;
#endif
    uvec2 pixels = uvec2(pixels_at(at.x.y, at.y.y), pixels_at(at.x.y, at.y.y + 1));
    ivec2 left = ivec2(pixels & 255u), right = ivec2(pixels >> 8 & 255u);
    ivec2 rows = left * ONE + (right - left) * weights_at(at.x.x).y;
    return interpolated(rows.x * ONE + (rows.y - rows.x) * weights_at(at.y.x).y, p.nearest);
}

void main() {
    Point start = affine_point(p.per_column, p.per_row, p.origin, uvec2(group_position() * ivec2(RUN, 1)));
#ifdef IN_TILE
    ivec2 corner = ivec2(0);
#else
    ivec2 corner = first_tap(start) + p.lead & ivec2(~3, ~0);
    fill_patch(corner);
    barrier();
#endif

    uvec4 origin = uvec4(start.x, start.y) - uvec4(0, corner.x, 0, corner.y);
    Point row = affine_point(p.per_column, p.per_row, origin, gl_LocalInvocationID.xy * uvec2(RUN, ROWS));
    [[unroll]] for (int r = 0; r < ROWS; r++, row = moved(row, p.per_row)) {
#ifdef IN_TILE
        if (!inside_result(grid_position() + ivec2(0, r))) return;
#endif
        Unpacked result;
        Point at = row;
        [[unroll]] for (int i = 0; i < RUN; i++, at = moved(at, p.per_column)) result[i] = patch_sample(at);
        store(grid_position() + ivec2(0, r), result);
    }
}
