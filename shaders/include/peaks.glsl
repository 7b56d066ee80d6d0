// ACL's rule for a local maximum, by which no two of them are neighbours.
#ifndef PEAKS_GLSL
#define PEAKS_GLSL
#include "types.glsl"

// Whether a pixel stands against the neighbour at an offset. Of two equal ones, the later in raster order does.
bool stands(int own, int neighbour, ivec2 offset) { return 3 * offset.y + offset.x > 0 ? own > neighbour : own >= neighbour; }

#endif
