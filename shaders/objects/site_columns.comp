#version 450
// From each word of site_bits.comp to (that word, the row of the nearest site above it, that of the nearest below, 0).
// Where there is none within `reach` words, the row may be one that is further away than any image is high.
// Options: ROWS=8
#extension GL_GOOGLE_include_directive : require
#define DATA_TYPE_S32
#define CHANNELS 4
#include "inputs.glsl"
#include "store.glsl"

layout(binding = 4) uniform Params { int reach; } p;

const int FAR = 1 << 20;

uint word_at(ivec2 at) { return input_element(0, S32, at, plane_index()); }

// The row of the first site past a word, upward or downward.
int site_past(ivec2 at, int step) {
    int words = min(p.reach, step < 0 ? at.y : geometry.images[0].height - 1 - at.y);
    uint word = 0;
    for (; word == 0 && words > 0; words--) at.y += step, word = word_at(at);
    return word == 0 ? step * FAR : 32 * at.y + (step < 0 ? findMSB(word) : findLSB(word));
}

void main() {
    ivec2 at = grid_position();
    if (!inside_result(at)) return;
    int count = min(result_elements().y - at.y, ROWS), above[ROWS], row = site_past(at, -1);
    uint words[ROWS];
    [[unroll]] for (int i = 0; i < ROWS; i++) {
        words[i] = i < count ? word_at(at + ivec2(0, i)) : 0, above[i] = row;
        if (words[i] != 0) row = 32 * (at.y + i) + findMSB(words[i]);
    }
    row = site_past(at + ivec2(0, count - 1), 1);
    [[unroll]] for (int i = ROWS - 1; i >= 0; i--) {
        store(at + ivec2(0, i), Unpacked(words[i], above[i], row, 0));
        if (words[i] != 0) row = 32 * (at.y + i) + findLSB(words[i]);
    }
}
