// Where an invocation is, and where the rows of the bound images are. The runtime supplies both.
// Storage bindings 0 to 3 are images, inputs first; uniform bindings 4 to 8 hold the operator's values.
#ifndef GRID_GLSL
#define GRID_GLSL
#extension GL_EXT_control_flow_attributes : require

// Not specialisation constants, by which Metal cannot size an array.
#ifndef VK_WORKGROUP_X
#define VK_WORKGROUP_X 32
#define VK_WORKGROUP_Y 4
#endif
layout(local_size_x = VK_WORKGROUP_X, local_size_y = VK_WORKGROUP_Y) in;

// SignedZeroInfNanPreserve, without which a driver may assume that there are no NaNs and infinities.
#ifdef VK_PRESERVE_NANS
#extension GL_EXT_spirv_intrinsics : require
spirv_execution_mode(extensions = ["SPV_KHR_float_controls"], capabilities = [4466], 4461, 32);
#endif

#ifndef INPUTS
#define INPUTS 1
#endif

// An invocation works on this many rows.
#ifndef ROWS
#define ROWS 1
#endif

// UPRIGHT lets a shader that works along columns work along the depth of volumes. Each row of a volume's slices is then
// a plane, whose rows are the slices. seam_x is how many such planes a volume has, and seam_y the chunks from volume to volume.
//
// In a tile only a patch of each image is in memory, yet positions stay those of the whole image: `start` is
// where its first row would be, modulo 2^32. An output's size then ends where the tile does.
struct Plane {
    uint start, pitch, stride;  // in 16-byte chunks: to the first row, from row to row, from plane to plane
    int width, height;          // in pixels
    int seam_x, seam_y;         // with SEAMS: the pixels before these are kept after the image's last ones
};

layout(push_constant) uniform Geometry {
    uint first[3];    // the run, row and plane at which this part of the grid starts
    Plane images[4];  // by binding
    uint skews;       // a byte for each: how far into their chunks its rows start. Only per-pixel steps allow that.
} geometry;

// Zero, though no compiler knows it. Add it to a uniform that alone ends a loop or decides a branch:
// otherwise Mesa 22's lavapipe compiles the shader again for the uniform's value on every dispatch, and leaks each
// copy. Add it to the index of a uniform in binding 7 or 8 that may decide a branch, on which that driver crashes.
#define OPAQUE_ZERO (gl_WorkGroupID.z >> 31)

uint plane_index() { return gl_WorkGroupID.z + geometry.first[2]; }

// The workgroup's first column and row.
ivec2 group_position() { return ivec2(gl_WorkGroupID.xy * gl_WorkGroupSize.xy * uvec2(1, ROWS) + uvec2(geometry.first[0], geometry.first[1])); }

// In a grid where each workgroup takes one run together, that run.
uint group_run() { return gl_WorkGroupID.x + geometry.first[0]; }

// The invocation's column, and the first of its rows.
ivec2 grid_position() { return group_position() + ivec2(gl_LocalInvocationID.xy) * ivec2(1, ROWS); }

// The chunk at which row y of a plane starts; by default, of this invocation's.
uint row_start(Plane image, int y, uint plane) {
#ifdef SEAMS
    if (y < image.seam_y) y += image.height;
#endif
#ifdef UPRIGHT
    image.start += plane / uint(image.seam_x) * uint(image.seam_y), plane %= uint(image.seam_x);
#endif
    return image.start + plane * image.stride + uint(y) * image.pitch;
}
uint row_start(Plane image, int y) { return row_start(image, y, plane_index()); }

// How far from the start of its row an element is kept. Patches are cut every 16 pixels.
uint column_of(Plane image, uint element, int channels) {
#ifdef SEAMS
    if (element < uint(image.seam_x * channels)) element += uint((image.width + 15 & ~15) * channels);
#endif
    return element;
}

#endif
