#version 450
// From the gradients gx and gy to a cell (cells.glsl) for each 2×2 pixels, by OpenCV's rules. An invocation makes 2×2
// cells. L2: sizes are squares. A pixel takes the first of its strongest channels, which lie in PLANES planes.
#extension GL_GOOGLE_include_directive : require
#define INPUTS 2
#define RUN 2
#define RESULT_TYPE_S32
#define RESULT_CHANNELS 1
#include "cells.glsl"
#include "inputs.glsl"
#include "store.glsl"
#include "wide.glsl"

const int TANGENT = 13573, ONE = 1 << 15;  // that of 22.5 degrees

#if SRC_TYPE == S32
#define Size Wide
Size times(int a, int b) { return wide_product(a, b); }
Size plus(Size a, Size b) { return wide_add(a, b); }
bool exceeds(Size a, Size b) { return wide_is_negative(wide_add(b, wide_negate(a))); }
#else
#define Size Number
Size times(Size a, Size b) { precise Size product = a * b; return product; }
Size plus(Size a, Size b) { precise Size sum = a + b; return sum; }
bool exceeds(Size a, Size b) { return a > b; }
#endif

layout(binding = 4) uniform Params { Size low; layout(offset = 8) Size high; } p;

Size size_of(Number x, Number y) {
#ifdef L2
    return plus(times(x, x), times(y, y));
#else
    return plus(times(x, 1), times(y, 1));
#endif
}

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
    bool along_row = exceeds(times(a, TANGENT), times(b, ONE)), along_column = exceeds(times(b, ONE), times(a, TANGENT + 2 * ONE));
    bool rising = gx[y][x] < 0 != gy[y][x] < 0;
    Size own = sizes[y][x];
    Size before = along_row ? sizes[y][x - 1] : along_column ? sizes[y - 1][x] : rising ? sizes[y - 1][x + 1] : sizes[y - 1][x - 1];
    Size after = along_row ? sizes[y][x + 1] : along_column ? sizes[y + 1][x] : rising ? sizes[y + 1][x - 1] : sizes[y + 1][x + 1];
    return exceeds(own, before) && (along_row || along_column ? !exceeds(after, own) : exceeds(own, after));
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
