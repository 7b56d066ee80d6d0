#version 450
// A pyramid's next level, for one channel of U8: a fast path of resample.comp. RUN is 8.
// The 5×5 binomial's sums fit in 16 bits, so a word holds two.
// Options: FILL_IMAGE_BORDERS_* RUN=8 ROWS=4
#extension GL_GOOGLE_include_directive : require
#include "read.glsl"
#include "store.glsl"

layout(binding = 4) uniform Params { uint bias; } p;  // in both halves

const int HEIGHT = 2 * ROWS + 3, WORDS = 6;
uint words[HEIGHT][WORDS];  // under an invocation's windows: a chunk of each row, and a word on either side

void load_row(int row, ivec2 at) {
    uint start = source_row(at.y);
    uvec4 chunk = source_chunks[start + source_column(at.x) / 16];
    [[unroll]] for (int i = 0; i < 4; i++) words[row][1 + i] = chunk[i];
    words[row][0] = source_words[4 * start + source_column(at.x - 4) / 4];
    words[row][5] = source_words[4 * start + source_column(at.x + 16) / 4];
}

void read_row(int row, ivec2 at) {
    ivec2 next = ivec2(at.x - 4, 0);
    [[unroll]] for (int i = 0; i < WORDS; i++) words[row][i] = read_word(next, border_index(at.y, source_pixels().y));
}

uint binomial(uint a, uint b, uint c, uint d, uint e) { return a + e + 4 * (b + d) + 6 * c; }

// Down the columns of a word's even pixels, or with a shift of 8 its odd ones.
uint column_sums(int top, int word, int shift) {
    uint pairs[5];
    [[unroll]] for (int y = 0; y < 5; y++) pairs[y] = words[top + y][word] >> shift & 0x00FF00FFu;
    return binomial(pairs[0], pairs[1], pairs[2], pairs[3], pairs[4]);
}

uint between(uint left, uint right) { return left >> 16 | right << 16; }

void main() {
    ivec2 run = grid_position();
    if (!inside_result(run)) return;
    int x = 16 * run.x, top = 2 * run.y - 2, bottom = 2 * min(run.y + ROWS, result_elements().y);
    if (inside_source(ivec2(x - 4, top), ivec2(x + 16, bottom) + 1)) {
        [[unroll]] for (int row = 0; row < HEIGHT; row++) load_row(row, ivec2(x, min(top + row, bottom)));
    } else {
        [[unroll]] for (int row = 0; row < HEIGHT; row++) read_row(row, ivec2(x, min(top + row, bottom)));
    }

    [[unroll]] for (int r = 0; r < ROWS; r++) {
        uint even[WORDS], odd[WORDS];
        [[unroll]] for (int i = 0; i < WORDS; i++) even[i] = column_sums(2 * r, i, 0), odd[i] = column_sums(2 * r, i, 8);
        Unpacked result;
        [[unroll]] for (int i = 1; i <= 4; i++) {
            uint sums = p.bias + binomial(between(even[i - 1], even[i]), between(odd[i - 1], odd[i]), even[i], odd[i],
                                          between(even[i], even[i + 1]));
            result[2 * i - 2] = sums >> 8 & 255u, result[2 * i - 1] = sums >> 24;
        }
        store(run + ivec2(0, r), result);
    }
}
