// The objects of a mask, as a forest of segments.
//
// Rows are cut into strips of 32 pixels, which are listed in raster order. A strip is four words: a bit for each pixel that
// is set; for each that starts a segment; for each that is the first of its object; and a count, of number_objects.comp.
// A segment is set pixels side by side in a strip, and with EQUAL they have one value.
// Its node is two words: that of forest.glsl, and in a root the object's tally. Only the nodes of segments are ever set.
#ifndef SEGMENTS_GLSL
#define SEGMENTS_GLSL
#include "volume.glsl"

layout(binding = 4) uniform Params {
    uint enough;  // an area, past which the tally may stop
    uint width, height;  // in a volume, rows are counted through all of its slices
    uint slice_height, depth;
} p;

const uint PARENT = ~0u >> 1;

uint strips_per_row() { return (p.width + 31) / 32; }

// The first pixel of a strip. Past the last strip, it is below the image.
uvec2 corner_of(uint strip) { return uvec2(strip % strips_per_row() * 32, strip / strips_per_row()); }

// Such a row as (its row in its slice, that slice).
uvec2 row_and_slice(uint row) {
#ifdef VOLUME
    return uvec2(row % p.slice_height, row / p.slice_height);
#else
    return uvec2(row, 0);
#endif
}

// The number of the segment that starts at a pixel. These are in raster order.
uint segment_from(uvec2 at) {
#ifdef EQUAL
    return 1 + at.y * p.width + at.x;
#else
    return 1 + at.y * ((p.width + 1) / 2) + at.x / 2;  // no two start in one pair of pixels
#endif
}

// The number of the segment that holds a pixel, given the starts of its strip.
uint segment_at(uvec2 at, uint starts) { return segment_from(uvec2(at.x & ~31u | findMSB(starts << 31 - at.x % 32) - (31 - at.x % 32), at.y)); }

#define STRIP_CHUNK(binding, strip) (TABLE_START(binding) + (strip))
#define NODE_WORD(binding, number) (4 * TABLE_START(binding) + 2 * (number))

#endif
