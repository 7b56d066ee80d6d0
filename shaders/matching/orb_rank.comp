#version 450
// Gives each corner of a list its key and its level, or -1 if it is too near an edge. Input 0 is the atlas. With MASKED, input 1 has
// the image's size, and must be set where the corner is.
// Options: INPUTS=1 MASKED
#extension GL_GOOGLE_include_directive : require
#include "atlas.glsl"
#include "wide.glsl"

layout(binding = INPUTS) buffer List { uvec2 list[]; };

// Of 25 times the response to Sobel's gradients in 7×7 pixels, for k = 1/25.
uint key_at(ivec2 at) {
    ivec3 sums = ivec3(0);
    [[dont_unroll]] for (int y = -3; y <= 3; y++) {
        int across[9], down[9];
        [[unroll]] for (int x = 0; x < 9; x++) {
            int above = pixel_at(0, at + ivec2(x - 4, y - 1)), below = pixel_at(0, at + ivec2(x - 4, y + 1));
            across[x] = above + 2 * pixel_at(0, at + ivec2(x - 4, y)) + below, down[x] = below - above;
        }
        [[unroll]] for (int x = 1; x < 8; x++) {
            ivec2 gradient = ivec2(across[x + 1] - across[x - 1], down[x - 1] + 2 * down[x] + down[x + 1]);
            sums += gradient.xxy * gradient.xyy;
        }
    }
    Wide determinant = wide_add(wide_signed_product(25 * sums.x, sums.z), wide_signed_product(-25 * sums.y, sums.y));
    Wide response = wide_add(determinant, wide_signed_product(sums.x + sums.z, -sums.x - sums.z));
    int bits = response.y != 0 ? 33 + findMSB(response.y) : 1 + findMSB(response.x);
    uint first = bits > 22 ? wide_shift_right(response, bits - 22).x : response.x << 22 - bits;
    return wide_is_negative(response) ? 0 : bits << 21 | first & (1 << 21) - 1;
}

void main() {
    uint head = 2 * row_start(geometry.images[INPUTS], 0), index = grid_position().x;
    if (index >= list[head].x) return;
    ivec2 at = place_of(list[head + 1 + index].x);
    int number = 0;
    [[unroll]] for (int n = 1; n < MAX_LEVELS; n++) number += int(at.y >= levels[n].z);
    ivec2 size = levels[number].xy, own = at - ivec2(0, levels[number].z);
    bool wanted = all(greaterThanEqual(min(own, size - 1 - own), ivec2(MARGIN)));
#ifdef MASKED
    if (wanted) wanted = pixel_at(1, ivec2(uvec2(2 * own + 1) * levels[0].xy / (2 * size))) != 0;
#endif
    list[head + 1 + index].y = wanted ? MAX_LEVELS - 1 - number << KEY_BITS | key_at(at) : ~0u;
}
