#version 450
// Copies rows of bytes that may start anywhere in a chunk. This is how unaligned views are read and written.
// Options:
#extension GL_GOOGLE_include_directive : require
#define PARTIAL_STORES
#include "store.glsl"

layout(binding = 0) readonly restrict buffer Source { uint source[]; };
layout(binding = 4) uniform Params { int source_skew, result_skew, pixel_bytes; } p;

void main() {
    ivec2 at = grid_position();
    int row_bytes = geometry.images[1].width * p.pixel_bytes, end = p.result_skew + row_bytes;
    if (16 * at.x >= end || at.y >= geometry.images[1].height) return;

    // The end chunks reach outside the source; their clamped words are masked out by store_bytes.
    int byte = 16 * at.x - p.result_skew + p.source_skew, last_word = (p.source_skew + row_bytes - 1) >> 2;
    uint shift = 8 * (byte & 3);
    uint row = 4 * row_start(geometry.images[0], at.y), words[5];
    [[unroll]] for (int i = 0; i < 5; i++) words[i] = source[row + clamp((byte >> 2) + i, 0, last_word)];
    uvec4 low = uvec4(words[0], words[1], words[2], words[3]), high = uvec4(low.yzw, words[4]);
    store_bytes(at, low >> shift | high << 1 << (31 - shift), p.result_skew, end);
}
