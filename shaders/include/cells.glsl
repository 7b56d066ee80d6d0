// Canny's candidates, as a forest of the sets that touch. A cell is a word for 2×2 pixels, which all touch one another.
// Its high bits say which of them are candidates. The rest are its parent: a cell's number, ROOT or STRONG.
#ifndef CELLS_GLSL
#define CELLS_GLSL
#include "grid.glsl"

const uint TOP_LEFT = 1u << 28, TOP_RIGHT = 1u << 29, BOTTOM_LEFT = 1u << 30, BOTTOM_RIGHT = 1u << 31;
const uint PARENT = TOP_LEFT - 1, ROOT = 0, STRONG = PARENT;  // the last is the SINK of forest.glsl, and the root of all edges

// Cells are numbered from 1, in the order of their words in a plane.
uint cell_number(Plane cells, ivec2 at) { return 4 * cells.pitch * at.y + at.x + 1; }
uint cell_word(Plane cells, uint number) { return 4 * row_start(cells, 0) + number - 1; }

#endif
