#version 450
// Links each pixel to the neighbour that floods it: that of the greatest level, then of the least delay, then the first.
// See flood.glsl, and flood_follow.comp for links.
// Options: CONNECTIVITY=1 VOLUME
#extension GL_GOOGLE_include_directive : require
#include "neighbours.glsl"

layout(binding = 0) readonly restrict buffer Levels { uint levels[]; };
layout(binding = 1) readonly restrict buffer Delays { uint delays[]; };
layout(binding = 2) writeonly restrict buffer Links { int links[]; };

void main() {
    ivec3 at = ivec3(grid_position(), OWN_SLICE), source = at;
    if (!is_inside(at)) return;
    uint level = levels[WORD(0, at)], delay = delays[WORD(1, at)];
    bool is_end = delay == 0;
    [[unroll]] for (int n = 0; n < NEIGHBOURS; n++) {
        ivec3 other = neighbour(at, n);
        uint its_level = levels[WORD(0, other)], its_delay = delays[WORD(1, other)];
        if (!is_end && (its_level > level || its_level == level && its_delay < delay)) source = other, level = its_level, delay = its_delay;
    }
    int place = int(4 * (slice_of(source) * geometry.images[2].stride + source.y * geometry.images[2].pitch)) + source.x;
    links[WORD(2, at)] = level == 0 ? -1 : delay == 0 ? -2 - place : place;
}
