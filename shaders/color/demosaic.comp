#version 450
// From a Bayer mosaic to RGB, by the 5×5 filters of Malvar, He and Cutler, "High-quality linear interpolation for
// demosaicing of Bayer-patterned color images", 2004. RED_X and p.red_y say where red is in each 2×2 pixels.
//
// A word's even pixels need one filter and its odd ones another. With 8 bits, two of a kind share a word, 16 bits to each.
// Options: DATA_TYPE_U8|DATA_TYPE_U16 RED_X=0 STAGED=
#extension GL_GOOGLE_include_directive : require
#define FILL_IMAGE_BORDERS_REFLECT101
#define CHANNELS 3
#define PIXELS (4 * SRC_PER_WORD)
#define RUN (3 * PIXELS)
#include "border.glsl"
#include "inputs.glsl"
#include "store.glsl"

layout(binding = 4) uniform Params { int red_y; } p;

const uint LANES = SRC_BITS == 8 ? 0x00FF00FFu : 0xFFFFu, WHITE = LANES & 0xFFFFu;
const uint EACH_LANE = LANES / WHITE, BIAS = 16 * (WHITE + 1);  // which keeps the sums positive

uvec2 rows[3][6];  // the even and the odd pixels of the run's row, and the sums of those one and two rows away

uvec2 beyond(int y, ivec2 columns) {
    return uvec2(input_element(0, SRC_TYPE, ivec2(columns.x, y), plane_index()), input_element(0, SRC_TYPE, ivec2(columns.y, y), plane_index()));
}

// Adds the run's words of a row, and one more on each side.
void add_row(ivec2 run, int offset, ivec4 mirrored) {
    int width = geometry.images[0].width, y = border_index(run.y + offset, geometry.images[0].height);
    uint row = row_start(geometry.images[0], y), left = width - run.x * PIXELS + SRC_PER_WORD;  // pixels, in `words`
    uvec4 own = input_unit(0, 4, row, run.x);
    uint before = input_unit(0, 1, row, max(4 * run.x - 1, 0)).x, after = input_unit(0, 1, row, min(4 * run.x + 4, (width - 1) / SRC_PER_WORD)).x;
    uint words[6] = {before, own.x, own.y, own.z, own.w, after};
    if (run.x == 0) {
        uvec2 two = beyond(y, mirrored.xy);
        words[0] = (two.x | two.y << SRC_BITS) << 32 - 2 * SRC_BITS;
    }
    if (left < 5 * SRC_PER_WORD + 2) {
        uvec2 two = beyond(y, mirrored.zw);
        [[unroll]] for (uint n = 0; n < 10; n++) {
            uint place = left + n % 2;
            if (place / SRC_PER_WORD == 1 + n / 2) words[1 + n / 2] = bitfieldInsert(words[1 + n / 2], two[n % 2], int(place % SRC_PER_WORD * SRC_BITS), SRC_BITS);
        }
    }
    [[unroll]] for (int k = 0; k < 6; k++) rows[abs(offset)][k] += uvec2(words[k], words[k] >> SRC_BITS) & LANES;
}

// The pixels that lie `step` to the right of the even ones of word k.
uint lanes_at(int away, int k, int step) {
    int parity = step & 1;
    if (step == parity) return rows[away][k][parity];
    uint first = rows[away][step < 0 ? k - 1 : k][parity], second = rows[away][step < 0 ? k : k + 1][parity];
    return SRC_BITS == 8 ? first >> 16 | second << 16 : step < 0 ? first : second;
}

uint element_of(uint sixteenths, int lane) {
    uint sum = sixteenths + (BIAS + 8) * EACH_LANE;
    return clamp(SRC_BITS == 8 ? bitfieldExtract(sum, 16 * lane + 4, 12) : sum >> 4, BIAS / 16, BIAS / 16 + WHITE) & WHITE;
}

// In a row of blue pixels, those have the part that red ones have in the others.
Unpacked interpolated(bool has_red) {
    Unpacked result;
    [[unroll]] for (int n = 0; n < 8; n++) {
        int k = 1 + n / 2, x = n & 1;
        uint own = lanes_at(0, k, x), near_x = lanes_at(0, k, x - 1) + lanes_at(0, k, x + 1), near_y = lanes_at(1, k, x);
        uint far_x = lanes_at(0, k, x - 2) + lanes_at(0, k, x + 2), far_y = lanes_at(2, k, x);
        uint corners = lanes_at(1, k, x - 1) + lanes_at(1, k, x + 1), common_part = 10 * own - 2 * corners;
        bool is_green = (x == RED_X) != has_red;
        uint first = is_green ? common_part + 8 * near_x - 2 * far_x + far_y : 8 * own + 4 * (near_x + near_y) - 2 * (far_x + far_y);
        uint other = is_green ? common_part + 8 * near_y - 2 * far_y + far_x : 12 * own + 4 * corners - 3 * (far_x + far_y);
        [[unroll]] for (int lane = 0; lane < SRC_PER_WORD / 2; lane++) {
            int start = 3 * (n / 2 * SRC_PER_WORD + 2 * lane + x);
            uint kept = own >> 16 * lane & WHITE, found = element_of(first, lane);
            result[start + (has_red ? 0 : 2)] = is_green ? found : kept;
            result[start + 1] = is_green ? kept : found;
            result[start + (has_red ? 2 : 0)] = element_of(other, lane);
        }
    }
    return result;
}

void main() {
    ivec2 run = stored_run();
#ifndef STAGED
    if (!inside_result(run)) return;
#endif
    int width = geometry.images[0].width;
    ivec4 mirrored = ivec4(border_index(-2, width), border_index(-1, width), border_index(width, width), border_index(width + 1, width));
    [[unroll]] for (uint n = 0; n < 18; n++) rows[n / 6][n % 6] = uvec2(0);
    [[unroll]] for (int offset = -2; offset <= 2; offset++) add_row(run, offset, mirrored);
    Unpacked result;
    if ((run.y & 1) == p.red_y) result = interpolated(true);
    else result = interpolated(false);
    store(run, result);
}
