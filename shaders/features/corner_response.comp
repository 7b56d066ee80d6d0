#version 450
// From gradients gx and gy of GRADIENT_TYPE, to Harris's response over BLOCK × BLOCK pixels; with MIN_EIGEN, to the
// lesser eigenvalue. DATA_TYPE is that of the border's values. Only an image of one channel has a RUN above 1.
// UNROLL_ROWS, with a RUN of 4: a fast path for what is not at an edge.
//
// The response of a float32 image can be far outside float32's range. With KEYS it is stored as a key that keeps
// its order: see vkvision/ops/features/strength_keys.py.
// Options: DATA_TYPE_* FILL_IMAGE_BORDERS_* CHANNELS=1 GRADIENT_TYPE=S16 BLOCK=3 RUN=4 UNROLL_ROWS KEYS MIN_EIGEN
#extension GL_GOOGLE_include_directive : require
#define INPUTS 2
#define RESULT_TYPE_FP32
#include "border.glsl"
#include "inputs.glsl"
#include "scaling.glsl"
#include "store.glsl"

layout(binding = 4) uniform Params { float scale, k, border_scale; } p;  // the first is that of the products

const int COLUMNS = RUN + BLOCK - 1;

// gx and gy, for a pixel whose position has been through border_index.
vec2 gradient_at(ivec2 pixel, int channel) {
#ifdef FILL_IMAGE_BORDERS_CONSTANT
    if (min(pixel.x, pixel.y) < 0) return vec2(float_of(border_bits(channel), SRC_TYPE) * p.border_scale);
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

void add_row(int y, vec2 gradients[COLUMNS], float factor) {
    precise vec3 products[COLUMNS];
    [[unroll]] for (int x = 0; x < COLUMNS; x++) products[x] = (gradients[x].xxy * factor) * (gradients[x].xyy * factor);
    [[unroll]] for (int i = 0; i < RUN; i++) {
        precise vec3 across = products[i];
        [[unroll]] for (int x = 1; x < BLOCK; x++) across += products[i + x];
        [[unroll]] for (int r = 0; r < ROWS; r++) {
            precise vec3 sum = y == r ? across : sums[r][i] + across;
            if (uint(y - r) < BLOCK) sums[r][i] = sum;
        }
    }
}

// Fills `sums`, with the gradients multiplied by a factor.
void sum_products(ivec2 run, float factor) {
    ivec2 size = ivec2(geometry.images[0].width, geometry.images[0].height);
    int first = int(uint(run.x * RUN) / CHANNELS), channel = run.x * RUN - first * CHANNELS, last = result_elements().y + BLOCK - 2;
    ivec2 corner = ivec2(first, run.y) - BLOCK / 2;
    vec2 gradients[COLUMNS];

#ifdef UNROLL_ROWS
    if (all(greaterThanEqual(corner, ivec2(0))) && all(lessThanEqual(corner + ivec2(COLUMNS, ROWS + BLOCK - 1), size))) {
        [[unroll]] for (int y = 0; y < ROWS + BLOCK - 1; y++) {
            ivec2 at = ivec2(run.x, min(run.y + y, last) - BLOCK / 2);
            [[unroll]] for (int x = 0; x < COLUMNS; x++) gradients[x] = gradient_near(at, x - BLOCK / 2);
            add_row(y, gradients, factor);
        }
    } else
#endif
    [[dont_unroll]] for (int y = 0; y < ROWS + BLOCK - 1; y++) {
        int row = border_index(min(run.y + y, last) - BLOCK / 2, size.y);
        [[unroll]] for (int x = 0; x < COLUMNS; x++) gradients[x] = gradient_at(ivec2(border_index(corner.x + x, size.x), row), channel);
        add_row(y, gradients, factor);
    }
}

Unpacked results[ROWS];

#if SRC_TYPE == FP32
// The bits, or the key, of value * 2^power.
uint scaled_bits(float value, int power) {
    uint size = size_bits(value), sign_bit = floatBitsToUint(value) ^ size, fraction = size & 0x7FFFFFu;
    int exponent = int(size >> 23) + power;
    if (size >= INFINITY_BITS) return sign_bit | size;
    if (size < 1u << 23) return 0;
#ifdef KEYS
    int middle = clamp(exponent, 64, 192), key = (middle << 23) + int(fraction);
    if (exponent < 64 || exponent >= 192) key = (middle << 23) + (min(exponent - middle, 503) << 20) + int(fraction >> 3);
    return sign_bit | uint(max(key, 0));
#else
    return sign_bit | (exponent <= 0 ? 0 : exponent >= 255 ? INFINITY_BITS : exponent << 23 | fraction);
#endif
}

// As in Blue's norm, a window whose sums are too large or too small takes them from gradients that are scaled.
void respond(ivec2 run) {
#ifdef MIN_EIGEN
    const int DEGREE = 1;
#else
    const int DEGREE = 2;
#endif
    uvec3 wanted = uvec3(~0u, 0, 0);  // a bit for each result, in each of the three turns
    [[dont_unroll]] for (int turn = 0; wanted != uvec3(0); turn++, wanted = uvec3(wanted.yz, 0)) {
        if (wanted.x == 0) continue;
        int power = turn == 0 ? 0 : turn == 1 ? -80 : 90;
        sum_products(run, two_to_the(power));
        [[unroll]] for (uint n = 0; n < ROWS * RUN; n++) {
            precise vec3 own = sums[n / RUN][n % RUN];
            int near = power_near(size_bits(own.x + own.z));
            uint bits = scaled_bits(response_of(own * two_to_the(-near)), DEGREE * (near - 2 * power));
            if ((wanted.x >> n & 1u) != 0) results[n / RUN][n % RUN] = bits;
            if (turn == 0) wanted.yz |= uvec2(near > 120, near < -80) << n;
        }
    }
}

#else
void respond(ivec2 run) {
    sum_products(run, 1);
    [[unroll]] for (uint n = 0; n < ROWS * RUN; n++) results[n / RUN][n % RUN] = floatBitsToUint(response_of(sums[n / RUN][n % RUN]));
}
#endif

void main() {
    ivec2 run = grid_position();
    if (!inside_result(run)) return;
    respond(run);
    [[unroll]] for (int r = 0; r < ROWS; r++) store(run + ivec2(0, r), results[r]);
}
