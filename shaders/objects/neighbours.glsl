// The pixels that touch a pixel, in images of words that all have the size of the first.
// A neighbour is one step away along at most CONNECTIVITY axes.
#ifndef NEIGHBOURS_GLSL
#define NEIGHBOURS_GLSL
#include "volume.glsl"

#ifndef CONNECTIVITY
#define CONNECTIVITY 1
#endif

// The nearest come first, and those that are as near are in raster order.
#ifdef VOLUME
layout(binding = 4) uniform Params { uint depth; } p;

const int NEIGHBOURS = CONNECTIVITY == 1 ? 6 : CONNECTIVITY == 2 ? 18 : 26;
const ivec3 STEPS[26] = {
    {0, 0, -1}, {0, -1, 0}, {-1, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1},
    {0, -1, -1}, {-1, 0, -1}, {1, 0, -1}, {0, 1, -1}, {-1, -1, 0}, {1, -1, 0},
    {-1, 1, 0}, {1, 1, 0}, {0, -1, 1}, {-1, 0, 1}, {1, 0, 1}, {0, 1, 1},
    {-1, -1, -1}, {1, -1, -1}, {-1, 1, -1}, {1, 1, -1}, {-1, -1, 1}, {1, -1, 1}, {-1, 1, 1}, {1, 1, 1}
};
#else
const int NEIGHBOURS = 4 * CONNECTIVITY;
const ivec3 STEPS[8] = {{0, -1, 0}, {-1, 0, 0}, {1, 0, 0}, {0, 1, 0}, {-1, -1, 0}, {1, -1, 0}, {-1, 1, 0}, {1, 1, 0}};
#endif

#define WORD(binding, at) (4 * row_start(geometry.images[binding], (at).y, SLICE_PLANE(slice_of(at))) + (at).x)

// Says what the compiler cannot always tell: that an image has one slice.
int slice_of(ivec3 at) {
#ifdef VOLUME
    return at.z;
#else
    return 0;
#endif
}

ivec3 image_size() { return ivec3(geometry.images[0].width, geometry.images[0].height, DEPTH); }
bool is_inside(ivec3 at) { return all(lessThan(uvec3(at.xy, slice_of(at)), uvec3(image_size()))); }

// A neighbour, or the pixel itself if that lies outside.
ivec3 neighbour(ivec3 at, int n) { return is_inside(at + STEPS[n]) ? at + STEPS[n] : at; }

#endif
