#version 450
// What every score of an image needs. The inputs are the records of the template's columns, and the extremes of the image and of
// the template. For each channel, the result has (the template's mean level, its squared deviations, its mean less the image's
// middle, nothing). The last entry has what a level is worth in the image and in the template.
// Options: DATA_TYPE_* CHANNELS=1
#extension GL_GOOGLE_include_directive : require
#define INPUTS 3
#include "levels.glsl"

layout(binding = 3) writeonly restrict buffer Terms { vec4 terms[]; };
layout(binding = 4) uniform Params { int pixels; uint templates; } p;

void main() {
    uint channel = grid_position().x, own = plane_index() % p.templates, first = row_start(geometry.images[3], 0);
    if (channel >= CHANNELS) return;
    uvec4 sums = uvec4(0);
    for (int x = 0; x < geometry.images[0].width + int(OPAQUE_ZERO); x++)
        sums = plus(sums, input_unit(0, 4, row_start(geometry.images[0], 0, own), x * CHANNELS + channel));
    Scale of_image = scale_of(1, plane_index()), of_template = scale_of(2, own);
    vec2 moments = moments_of(sums, p.pixels), units = vec2(two_to_the(of_image.power), two_to_the(of_template.power));
    precise float apart = of_template.middles[channel] - of_image.middles[channel] + moments.x * units.y;
    terms[first + channel] = vec4(moments, apart, 0);
    if (channel == 0) terms[first + CHANNELS] = vec4(units, 0, 0);
}
