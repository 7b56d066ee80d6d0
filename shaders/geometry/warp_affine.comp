#version 450
// Samples the input at matrix * (x, y, 1), in integers alone. RUN must be a multiple of the sampler's GROUP.
#extension GL_GOOGLE_include_directive : require
#include "sample.glsl"
#include "store.glsl"

layout(binding = 4) uniform Params {
    Point per_column, per_row, origin;  // the columns of the matrix
    bool nearest;
} p;

const int SAMPLES = RUN / GROUP;

Point advance(Point at, Point step) { return Point(wide_add(at.x, step.x), wide_add(at.y, step.y)); }
Point times(Point step, uint n) { return Point(wide_multiply(step.x, Wide(n, 0)), wide_multiply(step.y, Wide(n, 0))); }

void set_sample(inout uvec4 run, int index, uvec4 bits) {
    [[unroll]] for (int i = 0; i < GROUP; i++) set_result(run, index * GROUP + i, bits[i]);
}

// The run that starts at this channel of the pixel that maps to `start`.
uvec4 warp_run(Point start, int channel) {
    Point points[SAMPLES];
    int channels[SAMPLES];
    [[unroll]] for (int i = 0; i < SAMPLES; i++) {
        points[i] = start;
        channels[i] = channel;
        channel = channel + GROUP < CHANNELS ? channel + GROUP : 0;
        if (channel == 0) start = advance(start, p.per_column);
    }

    uvec4 run = uvec4(0);
    // The points lie on a line, so its ends tell.
    if (sample_is_inside(points[0]) && sample_is_inside(points[SAMPLES - 1])) {
        [[unroll]] for (int i = 0; i < SAMPLES; i++) set_sample(run, i, load_sample(points[i], channels[i], p.nearest));
    } else {
        [[unroll]] for (int i = 0; i < SAMPLES; i++) set_sample(run, i, read_sample(points[i], channels[i], p.nearest));
    }
    return run;
}

void main() {
    ivec2 run = grid_position();
    if (!inside_result(run)) return;

    uint element = uint(run.x) * RUN;
    int channel = GROUP == CHANNELS ? 0 : int(element % CHANNELS);
    Point start = advance(advance(p.origin, times(p.per_column, element / CHANNELS)), times(p.per_row, run.y));
    store(0, run, warp_run(start, channel));
}
