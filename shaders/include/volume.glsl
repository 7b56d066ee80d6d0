// For shaders whose tables have a plane for each image, or with VOLUME for each volume, whose depth is then p.depth.
// The grid has a layer for each plane of the image; or with BY_TABLE, for each plane of the tables.
#ifndef VOLUME_GLSL
#define VOLUME_GLSL
#include "grid.glsl"

#ifdef VOLUME
#define DEPTH uint(p.depth)
#else
#define DEPTH 1u
#endif

#ifdef BY_TABLE
#define TABLE_PLANE plane_index()
#else
#define TABLE_PLANE (plane_index() / DEPTH)
#define OWN_SLICE (plane_index() % DEPTH)
#endif

#define SLICE_PLANE(z) (TABLE_PLANE * DEPTH + (z))
#define TABLE_START(binding) row_start(geometry.images[binding], 0, TABLE_PLANE)

#endif
