#version 450
// The linear equations that refine a flow, from the two results of blend_patches.comp. Brightness and its gradient should stay the
// same along the flow, and the flow should be smooth (Brox, Bruhn, Papenberg and Weickert, 2004); each has a robust weight.
// The first result has a pixel's matrix, and the weight that ties it to the pixels to its right and below. The second has its right side.
// Options: INPUTS=2 OUTPUTS=2
#extension GL_GOOGLE_include_directive : require
#include "fields.glsl"

const float BRIGHTNESS = 5, GRADIENT = 10, SMOOTHNESS = 40;

vec3 matrix = vec3(0);
vec2 pull = vec2(0);

// A term whose residual is (slopes, difference) times (the change of flow, 1).
void add_term(float weight, vec2 slopes, float difference) {
    float norm = dot(slopes, slopes) + 0.3;
    weight *= inversesqrt(difference * difference / norm + 0.09) / norm;
    matrix += weight * slopes.xxy * slopes.xyy, pull -= weight * difference * slopes;
}

void main() {
    ivec2 at = grid_position();
    if (any(greaterThanEqual(at, size_of(0)))) return;
#define AT(x, y) two_at(1, at + ivec2(x, y))
    vec2 own = AT(0, 0), across = 0.5 * (AT(1, 0) - AT(-1, 0)), down = 0.5 * (AT(0, 1) - AT(0, -1));
    vec3 bends = 0.25 * vec3(AT(2, 0).x - 2 * own.x + AT(-2, 0).x, AT(1, 1).x - AT(-1, 1).x - AT(1, -1).x + AT(-1, -1).x, AT(0, 2).x - 2 * own.x + AT(0, -2).x);
    vec2 flow = two_at(0, at);
    // The terms fade out over the last pixel, since the current frame says nothing of what has left it.
    vec2 room = clamp(min(at + flow + 1, size_of(0) - at - flow), 0, 1);
    add_term(room.x * room.y * BRIGHTNESS, vec2(across.x, down.x), own.y);
    add_term(room.x * room.y * GRADIENT, bends.xy, across.y);
    add_term(room.x * room.y * GRADIENT, bends.yz, down.y);

    vec4 changes = vec4(two_at(0, at + ivec2(1, 0)), two_at(0, at + ivec2(0, 1))) - flow.xyxy;
    vec2 right_side = pull + matrix.xy * flow.x + matrix.yz * flow.y;
    store_unit(0, 4, row_start(geometry.images[2], at.y), at.x, floatBitsToUint(vec4(matrix, SMOOTHNESS * inversesqrt(dot(changes, changes) + 0.04))));
    store_unit(1, 2, row_start(geometry.images[3], at.y), at.x, floatBitsToUint(right_side).xyxy);
}
