// Where an invocation is, and where the rows of the bound images are. The runtime supplies both.
// Storage bindings 0 to 3 are images, inputs first; uniform bindings 4 to 7 hold the operator's values.
#ifndef GRID_GLSL
#define GRID_GLSL
#extension GL_EXT_control_flow_attributes : require

layout(local_size_x_id = 0, local_size_y_id = 1) in;

// An invocation works on this many rows.
#ifndef ROWS
#define ROWS 1
#endif

struct Plane {
    uint start, pitch, stride;  // in 16-byte chunks: to the first row, from row to row, from plane to plane
    int width, height;          // in pixels
};

layout(push_constant) uniform Geometry {
    uint first_group[3];  // not zero when a grid is too large for one dispatch
    Plane images[4];      // by binding
} geometry;

uint plane_index() { return gl_WorkGroupID.z + geometry.first_group[2]; }

// The workgroup's first column and row. Written per axis, because older validation layers
// cannot fold vector operations on specialisation constants.
ivec2 group_position() {
    return ivec2((gl_WorkGroupID.x + geometry.first_group[0]) * gl_WorkGroupSize.x,
                 (gl_WorkGroupID.y + geometry.first_group[1]) * gl_WorkGroupSize.y * ROWS);
}

// The invocation's column, and the first of its rows.
ivec2 grid_position() { return group_position() + ivec2(gl_LocalInvocationID.xy) * ivec2(1, ROWS); }

// The chunk at which row y of this invocation's plane starts.
uint row_start(Plane image, int y) { return image.start + plane_index() * image.stride + uint(y) * image.pitch; }

#endif
