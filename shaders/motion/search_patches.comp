#version 450
// Finds the flow of each patch of a pair. It takes the best of five guesses from input 1, at its own place and at those of four
// neighbours, and improves that by steps of Gauss and Newton. Each patch's mean is left out. Eight invocations take a column each.
// Options: INPUTS=2
#extension GL_GOOGLE_include_directive : require
#include "fields.glsl"

layout(binding = 4) uniform Params {
    float scale, offset, gain;  // from a patch's number to its place in input 1, and from the guess there to a flow
    int apart;                  // the neighbours, in patches
    int iterations;
} p;

const float DAMPING = 500 / (CONTRAST * CONTRAST), LONGEST_STEP = 2;
const uint LANES = gl_WorkGroupSize.x * gl_WorkGroupSize.y;

shared vec4 parts[2 * LANES];
uint turn = 0;

ivec2 top;  // of this invocation's column
float pixels[8];
vec2 slopes[8];

// All invocations must call this. Its two halves of shared memory take turns, so one barrier is enough.
vec4 patch_sum(vec4 own) {
    turn ^= LANES;
    parts[turn + gl_LocalInvocationIndex] = own;
    barrier();
    vec4 sum = vec4(0);
    [[unroll]] for (uint n = 0; n < 8; n++) sum += parts[turn + (gl_LocalInvocationIndex & ~7u) + n];
    return sum;
}

// The sums of the residuals times each slope, and of their squared deviations.
vec3 compared(vec2 flow) {
    ivec2 first = top + ivec2(floor(flow));
    vec2 share = flow - floor(flow);
    float rows[9];
    [[unroll]] for (int y = 0; y < 9; y++) rows[y] = mix(two_at(0, first + ivec2(0, y)).y, two_at(0, first + ivec2(1, y)).y, share.x);
    vec4 sums = vec4(0);
    [[unroll]] for (int y = 0; y < 8; y++) {
        float residual = mix(rows[y], rows[y + 1], share.y) - pixels[y];
        sums += residual * vec4(slopes[y], residual, 1);
    }
    sums = patch_sum(sums);
    return vec3(sums.xy, sums.z - sums.w * sums.w / 64);
}

void main() {
    ivec2 number = grid_position() / ivec2(8, 1), last = size_of(2) - 1;
    top = clamp(4 * number - 2, ivec2(0), max(size_of(0) - 8, 0)) + ivec2(grid_position().x & 7, 0);
    vec2 sum = vec2(0);
    [[unroll]] for (int y = 0; y < 8; y++) {
        ivec2 at = top + ivec2(0, y);
        pixels[y] = two_at(0, at).x;
        slopes[y] = 0.5 * vec2(two_at(0, at + ivec2(1, 0)).x - two_at(0, at - ivec2(1, 0)).x, two_at(0, at + ivec2(0, 1)).x - two_at(0, at - ivec2(0, 1)).x);
        sum += slopes[y];
    }
    vec2 mean = patch_sum(sum.xyxy).xy / 64, flow;
    vec3 products = vec3(0);
    [[unroll]] for (int y = 0; y < 8; y++) slopes[y] -= mean, products += slopes[y].xxy * slopes[y].xyy;
    products = patch_sum(products.xyzz).xyz;
    // The determinant is written so that rounding cannot make it small.
    float determinant = max(products.x * products.z - products.y * products.y, 0) + DAMPING * (products.x + products.z + DAMPING);
    mat2 inverted = mat2(products.z + DAMPING, -products.y, -products.y, products.x + DAMPING) / determinant;

    vec3 best;
    [[dont_unroll]] for (int n = 0; n < 5; n++) {
        ivec2 other = clamp(number + p.apart * ivec2(int(n == 1) - int(n == 3), int(n == 2) - int(n == 4)), ivec2(0), last);
        vec2 guess = p.gain * two_between(1, p.scale * other + p.offset);
        vec3 sums = compared(guess);
        if (n == 0 || sums.z < best.z) best = sums, flow = guess;
    }
    [[dont_unroll]] for (int n = 0; n < p.iterations + int(OPAQUE_ZERO); n++) {
        if (n > 0) best = compared(flow);
        flow -= clamp(inverted * best.xy, -LONGEST_STEP, LONGEST_STEP);
    }
    if (all(lessThanEqual(number, last)) && (grid_position().x & 7) == 0) store_complex(number, flow);
}
