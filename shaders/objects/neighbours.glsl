// The pixels that touch a pixel, in images of words that all have the size of the first. With DIAGONALS there are eight.
#ifndef NEIGHBOURS_GLSL
#define NEIGHBOURS_GLSL
#include "grid.glsl"

#ifdef DIAGONALS
const int NEIGHBOURS = 8;
#else
const int NEIGHBOURS = 4;
#endif
const ivec2 STEPS[8] = {{0, -1}, {-1, 0}, {1, 0}, {0, 1}, {-1, -1}, {1, -1}, {-1, 1}, {1, 1}};

#define WORD(binding, at) (4 * row_start(geometry.images[binding], (at).y) + (at).x)

ivec2 image_size() { return ivec2(geometry.images[0].width, geometry.images[0].height); }
bool is_inside(ivec2 at) { return all(lessThan(uvec2(at), uvec2(image_size()))); }

// A neighbour, or the pixel itself if that lies outside.
ivec2 neighbour(ivec2 at, int n) { return is_inside(at + STEPS[n]) ? at + STEPS[n] : at; }

#endif
