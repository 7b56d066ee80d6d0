#version 450
// Gives each pixel of a pair the mean flow of the four patches of input 1 that hold it, weighted by how well each fits that pixel.
// The second result has the mean of the previous frame and of the current one at that flow, and their difference.
// Options: INPUTS=2 OUTPUTS=2
#extension GL_GOOGLE_include_directive : require
#include "fields.glsl"

void main() {
    ivec2 at = grid_position();
    if (any(greaterThanEqual(at, size_of(0)))) return;
    float own = two_at(0, at).x;
    vec3 sums = vec3(0);
    [[unroll]] for (int n = 0; n < 4; n++) {
        vec2 flow = two_at(1, (at - 2 >> 2) + ivec2(n & 1, n >> 1));
        sums += vec3(flow, 1) / max(CONTRAST * abs(two_between(0, at + flow).y - own), 1);
    }
    vec2 flow = sums.xy / sums.z;
    float moved = two_between(0, at + flow).y;
    store_complex(at, flow);
    store_unit(1, 2, row_start(geometry.images[3], at.y), at.x, floatBitsToUint(CONTRAST * vec2(0.5 * (own + moved), moved - own)).xyxy);
}
