#version 450
// One pass of Stockham's fast Fourier transform, along the rows of complex planes, or with DOWN along their columns. An
// invocation transforms RADIX values. Input 1 has the roots of unity for that length. In this form neighbouring invocations
// write neighbouring values. Where they read them instead, the pass with the scattered writes takes more than twice as long.
//
// There is no inverse: it is the conjugate of the transform of the conjugate. With PRODUCT, what is transformed is therefore
// the conjugate of the input times input 2. Each p.channels of that one's planes serve p.sharing of the input's, in turn.
// Options: RADIX=16 ROWS=1 INPUTS=2 DOWN PRODUCT
#extension GL_GOOGLE_include_directive : require
#include "complex.glsl"

layout(binding = 4) uniform Params {
    uint later;  // the product of the later passes' radices
    float gain;
    uint sharing, channels, planes;
} p;

const float COSINES[16] = {1, 0.92387953, 0.70710678, 0.38268343, 0, -0.38268343, -0.70710678, -0.92387953,
                           -1, -0.92387953, -0.70710678, -0.38268343, 0, 0.38268343, 0.70710678, 0.92387953};

// Times exp(-2 pi i n / 16).
vec2 turned(vec2 value, int n) { return n == 0 ? value : n == 4 ? vec2(value.y, -value.x) : product(value, vec2(COSINES[n], COSINES[n + 4])); }

void main() {
    ivec2 at = grid_position(), size = ivec2(geometry.images[0].width, geometry.images[0].height);
#ifdef DOWN
#define PLACE(n) ivec2(at.x, n)
    uint number = at.y / RADIX, apart = size.y / RADIX;
#else
#define PLACE(n) ivec2(n, at.y)
    uint number = at.x, apart = size.x / RADIX;
#endif
    if (number >= apart || any(greaterThanEqual(at, size))) return;

    uint phase = number & p.later - 1, step = phase * (apart >> findLSB(p.later)), first = (number - phase) * RADIX + phase;
    vec2 values[RADIX];
    [[unroll]] for (uint n = 0; n < RADIX; n++) {
        values[n] = complex_at(0, PLACE(first + n * p.later), plane_index()) * p.gain;
#ifdef PRODUCT
        uint plane = (plane_index() / p.sharing * p.channels + plane_index() % p.channels) % p.planes;
        values[n] = product(conjugate(values[n]), complex_at(2, PLACE(first + n * p.later), plane));
#endif
    }
    // Decimation in frequency, which leaves the results in the order of their reversed bits.
    [[unroll]] for (int stage = 0; stage < 4; stage++) {
        [[unroll]] for (int n = 0; n < RADIX; n++) {
            int span = RADIX >> 1 + stage;
            if (span > 0 && (n & span) == 0) {
                precise vec2 sum = values[n] + values[n + span], difference = values[n] - values[n + span];
                values[n] = sum, values[n + span] = turned(difference, (n & span - 1) * (16 / RADIX << stage));
            }
        }
    }
    [[unroll]] for (uint n = 0; n < RADIX; n++) {
        uint reversed = ((n & 1) << 3 | (n & 2) << 1 | (n & 4) >> 1 | n >> 3) / (16 / RADIX);
        store_complex(PLACE(number + n * apart), n == 0 ? values[0] : product(values[reversed], complex_at(1, ivec2(n * step, 0), 0)));
    }
}
