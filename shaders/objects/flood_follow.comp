#version 450
// Makes each link skip HOPS links. With MARKERS, which are a second input, it writes the marker at the end instead.
//
// A link is the place of a pixel among the words of its plane, or of its volume. A marker's is stored as -2 - place, and -1 leads nowhere.
// Options: HOPS=64 MARKERS VOLUME
#extension GL_GOOGLE_include_directive : require
#define DATA_TYPE_S32
#if defined(MARKERS) && !defined(INPUTS)
#define INPUTS 2
#endif
#include "inputs.glsl"
#include "store.glsl"
#include "volume.glsl"

#ifdef VOLUME
layout(binding = 4) uniform Params { uint depth; } p;
#endif

void main() {
    ivec2 run = grid_position();
    if (!inside_result(run)) return;
    Plane plane = geometry.images[0];
    ivec4 links = ivec4(input_unit(0, 4, row_start(plane, run.y), run.x));
    links |= -ivec4(greaterThanEqual(4 * run.x + ivec4(0, 1, 2, 3), ivec4(plane.width)));

    // Four ways are taken side by side, so that their loads are in flight together.
    for (uint hops = 1; hops < HOPS && any(greaterThanEqual(links, ivec4(0))); hops++)
        [[unroll]] for (int i = 0; i < 4; i++)
            if (links[i] >= 0) links[i] = int(input_unit(0, 1, row_start(plane, 0, SLICE_PLANE(0)), links[i]).x);

#ifdef MARKERS
    [[unroll]] for (int i = 0; i < 4; i++) {
        uint place = -2 - links[i], row = 4 * plane.pitch, slice = 0;
#ifdef VOLUME
        if (DEPTH > 1) slice = place / (4 * plane.stride), place -= slice * 4 * plane.stride;
#endif
        links[i] = links[i] == -1 ? 0 : int(input_element(1, S32, ivec2(place % row, place / row), SLICE_PLANE(slice)));
    }
#endif
    store(run, Unpacked(links.x, links.y, links.z, links.w));
}
