#version 450
// Finds the direction of each corner of a list, and compares pixels around it in a pattern that is turned that way. The inputs are
// the atlas, the smoothed atlas and the list. An entry of the result is the corner's, the two moments, and 256 bits. A workgroup
// of 32 takes one corner.
// Options:
#extension GL_GOOGLE_include_directive : require
#define INPUTS 3
#include "atlas.glsl"

layout(binding = 3) writeonly restrict buffer Described { uint described[]; };
layout(binding = 6) uniform Pattern { uvec4 pattern[64]; };  // the signed bytes of two (x, y) in each word

shared ivec2 parts[32];
shared uint bytes[32];

// The cosine and the sine, with 14 fraction bits. Floats only say where to look.
ivec2 direction_of(ivec2 moments) {
    int bits = 1 + findMSB(max(abs(moments.x), abs(moments.y)));
    ivec2 scaled = bits == 0 ? ivec2(1, 0) : bits > 14 ? moments >> bits - 14 : moments * (1 << 14 - bits);
    int square = scaled.x * scaled.x + scaled.y * scaled.y, size = int(sqrt(float(square)) + 0.5);
    size -= int(size * size > square);
    return ivec2(uvec2(abs(scaled) << 14) / size) * sign(scaled);
}

int turned_pixel(ivec2 at, ivec2 direction, int bytes, int first) {
    int x = bitfieldExtract(bytes, first, 8), y = bitfieldExtract(bytes, first + 8, 8);
    return pixel_at(1, at + (x * direction + y * ivec2(-direction.y, direction.x) + (1 << 13) >> 14));
}

void main() {
    uint from = row_start(geometry.images[2], 0), to = 4 * row_start(geometry.images[3], 0), lane = gl_LocalInvocationIndex;
    uint count = input_unit(2, 1, from, 0).x, index = group_run();
    bool is_used = index < count;
    uvec2 corner = input_unit(2, 2, from, is_used ? 1 + index : 0).xy;
    ivec2 at = place_of(corner.x), moments = ivec2(0);
    if (is_used) {
        [[unroll]] for (int y = -RADIUS; y <= RADIUS; y++) {
            ivec2 offset = ivec2(int(lane) - RADIUS, y);
            moments += offset * (offset.x * offset.x + y * y <= RADIUS * RADIUS ? 1 : 0) * pixel_at(0, at + offset);
        }
    }
    parts[lane] = moments;
    barrier();
    moments = ivec2(0);
    [[unroll]] for (int n = 0; n < 32; n++) moments += parts[n];

    uint byte = 0;
    if (is_used) {
        ivec2 direction = direction_of(moments);
        [[unroll]] for (int n = 0; n < 8; n++) {
            int pair = int(pattern[2 * lane + n / 4][n & 3]);
            byte |= uint(turned_pixel(at, direction, pair, 0) < turned_pixel(at, direction, pair, 16)) << n;
        }
    }
    bytes[lane] = byte;
    barrier();
    if (index == 0 && lane == 0) described[to] = count;
    if (!is_used || lane >= 8) return;
    to += 12 * (1 + index) + lane;
    if (lane < 4) described[to] = lane < 2 ? (lane == 0 ? corner.x : corner.y) : lane == 2 ? moments.x : moments.y;
    described[to + 4] = bytes[4 * lane] | bytes[4 * lane + 1] << 8 | bytes[4 * lane + 2] << 16 | bytes[4 * lane + 3] << 24;
}
