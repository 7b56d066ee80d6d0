// A workgroup's part of the input, with a window's halo. A tile that lies inside the image is read where it is. One at
// an edge is first built in shared memory, border included, so that either way reading it takes no branch.
//
// For those who read `tile` itself: its runs start TILE_SHIFT elements late (0, or 8 where that saves a run),
// TILE_FLIP has the bits that are inverted in each word, and TILE_SPARE more runs follow it.
#ifndef TILE_GLSL
#define TILE_GLSL
#include "read.glsl"
#include "window.glsl"

#ifndef TILE_FLIP
#define TILE_SHIFT 0
#define TILE_FLIP 0
#define TILE_SPARE 0
#endif

#if SRC_WORDS == 4
#define Tiled uvec4
#define untile(run) (run)
#elif SRC_WORDS == 2
#define Tiled uvec2
#define untile(run) uvec4(run, 0, 0)
#else
#define Tiled uint
#define untile(run) uvec4(run, 0, 0, 0)
#endif

const uint GROUP_SIZE = gl_WorkGroupSize.x * gl_WorkGroupSize.y;
const int TILE_COLUMNS = HALO_LEFT + 1 + HALO_RIGHT - (TILE_SHIFT > 0 ? 1 : 0);  // under one invocation
const uint TILE_WIDTH = gl_WorkGroupSize.x + TILE_COLUMNS - 1;
const uint TILE_HEIGHT = gl_WorkGroupSize.y * ROWS + HALO_ROWS;
const uint TILE_SIZE = TILE_WIDTH * TILE_HEIGHT;
const uint TILE_TURNS = (TILE_SIZE + GROUP_SIZE - 1) / GROUP_SIZE;

shared Tiled tile[TILE_SIZE + TILE_SPARE];

// Replaces the runs that are not wholly inside the image, as far out as any result needs them. They are
// dealt out one to an invocation, so that an edge costs the group one slow read rather than one per row.
void apply_border(ivec2 corner) {
    ivec2 size = ivec2(TILE_WIDTH, TILE_HEIGHT), image = source_elements();
    ivec2 inner_start = clamp(-corner, ivec2(0), size);
    ivec2 inner_end = clamp(ivec2((image.x - TILE_SHIFT) / RUN, image.y) - corner, inner_start, size);
    ivec2 end = min(ivec2((image.x + RUN - 1) / RUN + HALO_RIGHT, image.y + HALO_ROWS) - corner, size);
    ivec2 inner = inner_end - inner_start, outer = end - inner;

    int beside = outer.x * inner.y, count = beside + end.x * outer.y;
    for (int i = int(gl_LocalInvocationIndex); i < count; i += int(GROUP_SIZE)) {
        bool is_beside = i < beside;
        uint index = is_beside ? i : i - beside, width = is_beside ? outer.x : end.x;
        ivec2 at = ivec2(index % width, index / width);
        if (is_beside) at += ivec2(at.x < inner_start.x ? 0 : inner.x, inner_start.y);
        else at.y += at.y < inner_start.y ? 0 : inner.y;
        tile[at.y * TILE_WIDTH + at.x] = Tiled(read_run((corner + at) * ivec2(RUN, 1) + ivec2(TILE_SHIFT, 0))) ^ TILE_FLIP;
    }
}

ivec2 tile_corner(int rows_above) { return group_position() - ivec2(HALO_LEFT, rows_above); }

bool tile_is_inside(int rows_above) {
    ivec2 corner = tile_corner(rows_above);
    return inside_source(corner * ivec2(RUN, 1), (corner + ivec2(TILE_WIDTH, TILE_HEIGHT)) * ivec2(RUN, 1));
}

uvec2 load_half(ivec2 run, uint which) { return source_pairs[2 * source_row(run.y) + source_column(run.x * RUN) / 8 + which]; }

// Every invocation of the group must call this, or none.
void load_tile(int rows_above) {
    ivec2 corner = tile_corner(rows_above);
    ivec2 last = ivec2((source_elements().x - 1) / RUN, source_elements().y - 1);

    // No branch comes between the loads, so they are all in flight together.
    Tiled loaded[TILE_TURNS];
    [[unroll]] for (uint turn = 0; turn < TILE_TURNS; turn++) {
        uint index = min(gl_LocalInvocationIndex + turn * GROUP_SIZE, TILE_SIZE - 1);
        ivec2 at = corner + ivec2(index % TILE_WIDTH, index / TILE_WIDTH);
#if TILE_SHIFT
        loaded[turn] = uvec4(load_half(clamp(at, ivec2(0), last), 1), load_half(clamp(at + ivec2(1, 0), ivec2(0), last), 0));
#else
        loaded[turn] = Tiled(load_run(clamp(at, ivec2(0), last)));
#endif
    }
    [[unroll]] for (uint turn = 0; turn < TILE_TURNS; turn++) {
        uint index = gl_LocalInvocationIndex + turn * GROUP_SIZE;
        if (index < TILE_SIZE) tile[index] = loaded[turn] ^ TILE_FLIP;
    }
    barrier();
    apply_border(corner);
    barrier();
}

// The run that lies `offset` runs and rows from the top left of the halo around this invocation's own.
uvec4 tile_run(ivec2 offset, int rows_above, bool loaded) {
    ivec2 at = ivec2(gl_LocalInvocationID.xy) * ivec2(1, ROWS) + offset;
    return in_slice(loaded ? untile(tile[at.y * TILE_WIDTH + at.x]) : load_run(tile_corner(rows_above) + at));
}

// Makes a slice of the window the one that is read, given (the volumes' depth, the window's slices before its anchor).
void enter_slice(int slice, ivec2 depths, int rows_above, bool from_tile) {
#ifdef VOLUME
    choose_slice_beside(slice - depths.y, depths.x);
    if (from_tile) barrier();
#endif
    if (from_tile) load_tile(rows_above);
}

#endif
