// Dense flow by inverse search (Kroeger, Timofte, Dai and Van Gool, "Fast optical flow using dense inverse search", 2016). A pair is
// an image whose two channels are the previous and the current frame. Patches of 8×8 pixels lie 4 apart. Edges are replicated.
#ifndef FIELDS_GLSL
#define FIELDS_GLSL
#include "complex.glsl"

const float CONTRAST = 50;  // the weights are for frames with this deviation, whereas a pair's is 1

ivec2 size_of(int which) { return ivec2(geometry.images[which].width, geometry.images[which].height); }
vec2 two_at(int which, ivec2 at) { return complex_at(which, clamp(at, ivec2(0), size_of(which) - 1), plane_index()); }

vec2 two_between(int which, vec2 at) {
    ivec2 first = ivec2(floor(at));
    vec2 share = at - first, above = mix(two_at(which, first), two_at(which, first + ivec2(1, 0)), share.x);
    return mix(above, mix(two_at(which, first + ivec2(0, 1)), two_at(which, first + 1), share.x), share.y);
}

#endif
