#version 450
// From gradients gx and gy of GRADIENT_TYPE, to Harris's response over BLOCK × BLOCK pixels; with MIN_EIGEN, to the
// lesser eigenvalue. DATA_TYPE is that of the border's values. Only an image of one channel has a RUN above 1.
// UNROLL_ROWS, with a RUN of 4: a fast path for what is not at an edge.
#extension GL_GOOGLE_include_directive : require
#define INPUTS 2
#define RESULT_TYPE_FP32
#include "border.glsl"
#include "inputs.glsl"
#include "store.glsl"

layout(binding = 4) uniform Params { float scale, k; } p;  // the first is that of the products

const int COLUMNS = RUN + BLOCK - 1;

// gx and gy, for a pixel whose position has been through border_index.
vec2 gradient_at(ivec2 pixel, int channel) {
#ifdef FILL_IMAGE_BORDERS_CONSTANT
    if (min(pixel.x, pixel.y) < 0) return vec2(float_of(border_bits(channel), SRC_TYPE));
#endif
    vec2 g;
    [[unroll]] for (int i = 0; i < 2; i++) {
        ivec2 at = ivec2(column_of(geometry.images[i], pixel.x * CHANNELS + channel, CHANNELS), pixel.y);
        g[i] = float_of(input_element(i, GRADIENT_TYPE, at, plane_index()), GRADIENT_TYPE);
    }
    return g;
}

// The same for a column of a run of 4, whose window is inside. Columns that share a load are loaded once.
vec2 gradient_near(ivec2 run, int x) {
    const int PER_WORD = 32 / (GRADIENT_TYPE & 63);
    vec2 g;
    [[unroll]] for (int i = 0; i < 2; i++) {
        uint index = column_of(geometry.images[i], 4 * (run.x + (x >> 2)), 1) / 4;
        uvec4 words = input_unit(i, 4 / PER_WORD, row_start(geometry.images[i], run.y), index);
        g[i] = float_element(words[(x & 3) / PER_WORD], x, GRADIENT_TYPE);
    }
    return g;
}

float response_of(vec3 sums) {
    precise vec3 m = sums * p.scale;
#ifdef MIN_EIGEN
    precise float gap = (m.x - m.z) * 0.5, square = gap * gap + m.y * m.y, response = (m.x + m.z) * 0.5 - sqrt(square);
#else
    precise float trace = m.x + m.z, response = m.x * m.z - m.y * m.y - p.k * trace * trace;
#endif
    return response;
}

vec3 sums[ROWS][RUN];  // of xx, xy and yy

void add_row(int y, vec2 gradients[COLUMNS]) {
    precise vec3 products[COLUMNS];
    [[unroll]] for (int x = 0; x < COLUMNS; x++) products[x] = gradients[x].xxy * gradients[x].xyy;
    [[unroll]] for (int i = 0; i < RUN; i++) {
        precise vec3 across = products[i];
        [[unroll]] for (int x = 1; x < BLOCK; x++) across += products[i + x];
        [[unroll]] for (int r = 0; r < ROWS; r++) {
            precise vec3 sum = y == r ? across : sums[r][i] + across;
            if (uint(y - r) < BLOCK) sums[r][i] = sum;
        }
    }
}

void main() {
    ivec2 run = grid_position(), size = ivec2(geometry.images[0].width, geometry.images[0].height);
    if (!inside_result(run)) return;
    int first = int(uint(run.x * RUN) / CHANNELS), channel = run.x * RUN - first * CHANNELS, last = result_elements().y + BLOCK - 2;
    ivec2 corner = ivec2(first, run.y) - BLOCK / 2;
    vec2 gradients[COLUMNS];

#ifdef UNROLL_ROWS
    if (all(greaterThanEqual(corner, ivec2(0))) && all(lessThanEqual(corner + ivec2(COLUMNS, ROWS + BLOCK - 1), size))) {
        [[unroll]] for (int y = 0; y < ROWS + BLOCK - 1; y++) {
            ivec2 at = ivec2(run.x, min(run.y + y, last) - BLOCK / 2);
            [[unroll]] for (int x = 0; x < COLUMNS; x++) gradients[x] = gradient_near(at, x - BLOCK / 2);
            add_row(y, gradients);
        }
    } else
#endif
    [[dont_unroll]] for (int y = 0; y < ROWS + BLOCK - 1; y++) {
        int row = border_index(min(run.y + y, last) - BLOCK / 2, size.y);
        [[unroll]] for (int x = 0; x < COLUMNS; x++) gradients[x] = gradient_at(ivec2(border_index(corner.x + x, size.x), row), channel);
        add_row(y, gradients);
    }

    [[unroll]] for (int r = 0; r < ROWS; r++) {
        Unpacked result;
        [[unroll]] for (int i = 0; i < RUN; i++) result[i] = floatBitsToUint(response_of(sums[r][i]));
        store(run + ivec2(0, r), result);
    }
}
