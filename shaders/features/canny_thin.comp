#version 450
// From the gradients gx and gy to a cell (cells.glsl) for each 2×2 pixels, by OpenCV's rules. An invocation makes 2×2
// cells. L2: sizes are squares. A pixel takes the first of its strongest channels, which lie in PLANES planes.
// Options: DATA_TYPE_* CHANNELS=1 PLANES=1 L2
#extension GL_GOOGLE_include_directive : require
#define INPUTS 2
#define RUN 2
#define RESULT_TYPE_S32
#define RESULT_CHANNELS 1
#include "cells.glsl"
#include "inputs.glsl"
#include "scaling.glsl"
#include "store.glsl"
#include "wide.glsl"

const int TANGENT = 13573, ONE = 1 << 15;  // that of 22.5 degrees

#if SRC_FLOAT
// A size is a float without a sign, whose exponent has the nine bits that a square needs.
#define Size uint
const Size NOT_A_NUMBER = ~0u;
bool exceeds(Size a, Size b) { return a > b; }
bool is_number(Size size) { return size != NOT_A_NUMBER; }

Size size_of(float x, float y) {
    uint largest = max(size_bits(x), size_bits(y));
    int power = power_near(largest);
    precise vec2 scaled = vec2(x, y) * two_to_the(-power);
#ifdef L2
    scaled *= scaled, power *= 2;
#endif
    precise float sum = scaled.x + scaled.y;
    Size size = largest < 1u << 23 ? 0 : floatBitsToUint(sum) + uint(power + 128 << 23);
    return largest < INFINITY_BITS ? min(size, NOT_A_NUMBER - 2) : NOT_A_NUMBER - uint(largest == INFINITY_BITS);
}

bool is_flatter(float a, float b, int tangent) { precise float bound = a * (float(tangent) / ONE); return b < bound; }
bool is_steeper(float a, float b, int tangent) { precise float bound = a * (float(tangent) / ONE); return b > bound; }

#else
#if SRC_TYPE == S32
#define Size Wide
Size times(int a, int b) { return wide_product(a, b); }
Size plus(Size a, Size b) { return wide_add(a, b); }
bool exceeds(Size a, Size b) { return wide_is_negative(wide_add(b, wide_negate(a))); }
#else
#define Size int
Size times(int a, int b) { return a * b; }
Size plus(Size a, Size b) { return a + b; }
bool exceeds(Size a, Size b) { return a > b; }
#endif
bool is_number(Size size) { return true; }

Size size_of(int x, int y) {
#ifdef L2
    return plus(times(x, x), times(y, y));
#else
    return plus(times(x, 1), times(y, 1));
#endif
}

bool is_flatter(int a, int b, int tangent) { return exceeds(times(a, tangent), times(b, ONE)); }
bool is_steeper(int a, int b, int tangent) { return exceeds(times(b, ONE), times(a, tangent)); }
#endif

layout(binding = 4) uniform Params { Size low; layout(offset = 8) Size high; } p;

// The invocation's 4×4 pixels, and a ring around them.
Size sizes[6][6];
Number gx[6][6], gy[6][6];

// A row of those of gx or gy. What lies outside the image is unspecified.
Number[6] row_of(int which, ivec2 first, int last, int channel, uint plane) {
    Number values[6];
    uint row = row_start(geometry.images[which], first.y, plane);
    [[unroll]] for (int x = 0; x < 6; x++) {
        int element = clamp(first.x + x, 0, last) * CHANNELS + channel;
        uint word = input_unit(which, 1, row, uint(element) / SRC_PER_WORD).x;
        if (CHANNELS == 1) {  // the middle four are one load, and the others have known places in their words
            uint middle = input_unit(which, 4 / SRC_PER_WORD, row, uint(first.x + 1) / 4)[(x - 1 & 3) / SRC_PER_WORD];
            word = x == 0 || x == 5 ? word : middle, element = x + 1;
        }
        values[x] = element_value(word, element);
    }
    return values;
}

void take_channel(ivec2 corner, int channel, uint plane, bool first) {
    ivec2 image = ivec2(geometry.images[0].width, geometry.images[0].height), last = min(image - 1, 2 * result_elements());
    [[unroll]] for (int y = 0; y < 6; y++) {
        ivec2 start = ivec2(corner.x, clamp(corner.y + y, 0, last.y));
        Number a[6] = row_of(0, start, last.x, channel, plane), b[6] = row_of(1, start, last.x, channel, plane);
        [[unroll]] for (int x = 0; x < 6; x++) {
            Size size = all(lessThan(uvec2(corner + ivec2(x, y)), uvec2(image))) ? size_of(abs(a[x]), abs(b[x])) : Size(0);
            if (first || exceeds(size, sizes[y][x])) sizes[y][x] = size, gx[y][x] = a[x], gy[y][x] = b[x];
        }
    }
}

// Whether a pixel is the largest along its gradient. Of two equal neighbours in a row or a column, the first is.
bool is_ridge(int x, int y) {
    Number a = abs(gx[y][x]), b = abs(gy[y][x]);
    bool along_row = is_flatter(a, b, TANGENT), along_column = is_steeper(a, b, TANGENT + 2 * ONE);
    bool rising = gx[y][x] < 0 != gy[y][x] < 0;
    Size own = sizes[y][x];
    Size before = along_row ? sizes[y][x - 1] : along_column ? sizes[y - 1][x] : rising ? sizes[y - 1][x + 1] : sizes[y - 1][x - 1];
    Size after = along_row ? sizes[y][x + 1] : along_column ? sizes[y + 1][x] : rising ? sizes[y + 1][x - 1] : sizes[y + 1][x + 1];
    return is_number(own) && exceeds(own, before) && (along_row || along_column ? !exceeds(after, own) : exceeds(own, after));
}

void main() {
    ivec2 run = grid_position(), corner = run * ivec2(4, 2) - 1;
    if (!inside_result(run)) return;
    [[dont_unroll]] for (uint n = 0; n < CHANNELS * PLANES; n++)
        take_channel(corner, int(n % CHANNELS), plane_index() * PLANES + n / CHANNELS, n == 0 || CHANNELS * PLANES == 1);

    [[unroll]] for (int row = 0; row < 2; row++) {
        Unpacked cells = Unpacked(ROOT, ROOT);
        [[unroll]] for (int i = 0; i < 8; i++) {
            int cell = i / 4, x = 1 + 2 * cell + (i & 1), y = 1 + 2 * row + (i >> 1 & 1);
            if (exceeds(sizes[y][x], p.low) && is_ridge(x, y))
                cells[cell] |= TOP_LEFT << (i & 3) | (exceeds(sizes[y][x], p.high) ? STRONG : ROOT);
        }
        store(run + ivec2(0, row), cells);
    }
}
