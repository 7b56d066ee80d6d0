#version 450
// One level of Lucas and Kanade's tracking, over WINDOW × WINDOW pixels, from input 0 to input 1. A workgroup, of one
// row, takes a point. Only what lies inside both images counts, so that a point can be followed out of the frame.
//
// A point is an entry of a list: (x, y) at level 0, and its motion so far, in pixels of the level above. After level 0
// it is (x, y, found, 0).
// Options: DATA_TYPE_* WINDOW=21 UNROLL
#extension GL_GOOGLE_include_directive : require
#define INPUTS 2
#include "inputs.glsl"
#include "scaling.glsl"

#ifdef UNROLL
#define REPEAT [[unroll]]
#else
#define REPEAT [[dont_unroll]]
#endif

layout(binding = 2) restrict buffer States { uvec4 states[]; };
layout(binding = 4) uniform Params {
    float scale;  // from level 0 to this one
    float least_eigenvalue, least_step_squared;
    int iterations;
} p;

const uint LANES = gl_WorkGroupSize.x, AREA = WINDOW * WINDOW, SIDE = WINDOW + 2, TURNS = (AREA + LANES - 1) / LANES;
const float FAR = 1 << 24;

shared float around[SIDE * SIDE];  // the first image: the window, and a ring for its gradients
shared vec3 threes[LANES];
shared vec2 twos[LANES];

ivec2 last_pixel() { return ivec2(geometry.images[0].width, geometry.images[0].height) - 1; }
bool within(vec2 at, float margin) { return all(greaterThanEqual(at, vec2(-margin))) && all(lessThanEqual(at, last_pixel() + margin)); }

// What pixels are multiplied by. The determinant goes with their fourth power, so float32 ones are brought near 1.
float unit = SRC_TYPE == FP32 ? 0.25 : 1;  // with which their differences cannot overflow meanwhile

float sampled(int which, ivec2 whole, vec2 part) {
    vec4 values;
    [[unroll]] for (int i = 0; i < 4; i++) {
        ivec2 at = clamp(whole + ivec2(i & 1, i >> 1), ivec2(0), last_pixel());
        values[i] = float_of(input_element(which, SRC_TYPE, at, 0), SRC_TYPE) * unit;
    }
    vec2 rows = values.xz + (values.yw - values.xz) * part.x;
    return rows.x + (rows.y - rows.x) * part.y;
}

// Scharr's, for each pixel of distance.
float slope(uint at, uint along, uint across) {
    float sides = around[at + along - across] - around[at - along - across] + around[at + along + across] - around[at - along + across];
    return (3 * sides + 10 * (around[at + along] - around[at - along])) / 32;
}

ivec2 corner;  // of the window...
vec2 part;     // ...with its fraction apart, so that this is as fine anywhere in a large image

// One of this invocation's pixels: where it is in `around`, whether it counts, and how much it has changed.
struct Pixel { uint at; bool counts; float change; };

Pixel pixel_of(uint turn, vec2 motion) {
    uint index = turn * LANES + gl_LocalInvocationID.x, i = min(index, AREA - 1), at = (i / WINDOW + 1) * SIDE + i % WINDOW + 1;
    ivec2 whole = corner + ivec2(i % WINDOW, i / WINDOW);
    vec2 moved = part + motion;
    bool counts = index < AREA && within(whole + part, 0) && within(whole + moved, 0);
    return Pixel(at, counts, sampled(1, whole + ivec2(floor(moved)), fract(moved)) - around[at]);
}

// Every invocation adds all in one order, so that all take the same branches.
void add_up(inout vec3 three, inout vec2 two) {
    barrier();
    threes[gl_LocalInvocationID.x] = three, twos[gl_LocalInvocationID.x] = two;
    barrier();
    three = vec3(0), two = vec2(0);
    REPEAT for (uint lane = 0; lane < LANES; lane++) three += threes[lane], two += twos[lane];
}

// Scales `around`, and later samples, by a power of two so that its values are below 2^13.
void choose_unit() {
    vec3 sizes = vec3(0);
    vec2 unused = vec2(0);
    for (uint i = gl_LocalInvocationID.x; i < SIDE * SIDE; i += LANES) sizes.x += abs(around[i]) / 4096;
    add_up(sizes, unused);
    float factor = two_to_the(-clamp(power_near(size_bits(sizes.x)), 0, 124));
    for (uint i = gl_LocalInvocationID.x; i < SIDE * SIDE; i += LANES) around[i] *= factor;
    unit *= factor;
    barrier();
}

// Whether the changes vary less than the window itself does.
bool matches(vec2 motion) {
    vec3 window = vec3(0);  // the sums of the powers 0, 1 and 2
    vec2 changes = vec2(0);
    [[dont_unroll]] for (uint turn = 0; turn < TURNS; turn++) {
        Pixel pixel = pixel_of(turn, motion);
        float value = around[pixel.at] - around[SIDE / 2 * (SIDE + 1)];
        if (pixel.counts) window += vec3(1, value, value * value), changes += pixel.change * vec2(1, pixel.change);
    }
    add_up(window, changes);
    return window.x * changes.y - changes.x * changes.x < window.x * window.z - window.y * window.y;
}

bool is_near(vec2 at) { return all(lessThan(floatBitsToUint(at) & 0x7FFFFFFFu, uvec2(floatBitsToUint(FAR)))); }

void main() {
    uint head = row_start(geometry.images[2], 0), index = group_run();
    if (index >= states[head].x) return;  // as the whole workgroup does
    uvec4 state = states[head + 1 + index];
    vec2 point = uintBitsToFloat(state.xy), motion = 2 * uintBitsToFloat(state.zw), last_step = vec2(0);
    bool last_level = p.scale == 1, found = is_near(point) && within(point * p.scale, last_level ? 0.5 : 1);

    vec2 start = found ? point * p.scale - (WINDOW - 1) * 0.5 : vec2(0);
    corner = ivec2(floor(start)), part = fract(start);
    for (uint i = gl_LocalInvocationID.x; found && i < SIDE * SIDE; i += LANES)
        around[i] = sampled(0, corner + ivec2(i % SIDE, i / SIDE) - 1, part);
    memoryBarrierBuffer();
    barrier();
    if (SRC_TYPE == FP32 && found) choose_unit();

    for (int iteration = 0; found && iteration < p.iterations + int(OPAQUE_ZERO); iteration++) {
        vec3 matrix = vec3(0);
        vec2 vector = vec2(0);
        REPEAT for (uint turn = 0; turn < TURNS; turn++) {
            Pixel pixel = pixel_of(turn, motion);
            vec2 g = pixel.counts ? vec2(slope(pixel.at, 1, SIDE), slope(pixel.at, SIDE, 1)) : vec2(0);
            matrix += g.xxy * g.xyy, vector -= g * pixel.change;
        }
        add_up(matrix, vector);

        matrix /= AREA, vector /= AREA;
        float least = (matrix.x + matrix.z - length(vec2(matrix.x - matrix.z, 2 * matrix.y))) / 2;
        vec2 step = (matrix.zx * vector - matrix.y * vector.yx) / (matrix.x * matrix.z - matrix.y * matrix.y);
        found = least >= p.least_eigenvalue * unit * unit && is_near(step);
        if (!found) break;
        bool settled = dot(step, step) <= p.least_step_squared;
        bool swings = iteration > 0 && all(lessThan(abs(step + last_step), vec2(0.01)));
        motion += swings && !settled ? step / 2 : step;
        if (settled || swings) break;
        last_step = step;
    }

    if (last_level) state = floatBitsToUint(vec4(point + motion, found && within(point + motion, 0.5) && matches(motion), 0));
    else state.zw = floatBitsToUint(motion);
    if (gl_LocalInvocationID.x == 0) states[head + 1 + index] = state;
}
