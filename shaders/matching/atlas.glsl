// ORB (Rublee, Rabaud, Konolige and Bradski, 2011) works on an atlas, in which the levels of a pyramid lie one below another. Its
// lists are those of collect.comp. A key is Harris's response as a float of 27 bits, and may have 15 less the level above those.
#ifndef ATLAS_GLSL
#define ATLAS_GLSL
#include "inputs.glsl"

const int KEY_BITS = 27, MAX_LEVELS = 16, RADIUS = 15, MARGIN = 19;

// The width, the height, the first row, and how many points this level and the coarser ones may have. The last are empty.
layout(binding = 4) uniform Levels { ivec4 levels[MAX_LEVELS]; };

ivec2 place_of(uint number) { return ivec2(number % levels[0].x, number / levels[0].x); }
int pixel_at(int which, ivec2 at) { return int(input_element(which, U8, at, plane_index())); }

#endif
