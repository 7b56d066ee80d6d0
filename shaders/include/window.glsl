// A window whose size is compiled in, read through tile.glsl. Options: WINDOW_WIDTH, WINDOW_HEIGHT and ANCHOR_X.
#ifndef WINDOW_GLSL
#define WINDOW_GLSL
#include "types.glsl"

#ifndef WINDOW_WIDTH
#define WINDOW_WIDTH 3
#endif
#ifndef WINDOW_HEIGHT
#define WINDOW_HEIGHT WINDOW_WIDTH
#endif
#ifndef ANCHOR_X
#define ANCHOR_X (WINDOW_WIDTH / 2)
#endif

const int LEFT = ANCHOR_X * CHANNELS, REACH = (WINDOW_WIDTH - 1) * CHANNELS;  // in elements
const int HALO_LEFT = (LEFT + RUN - 1) / RUN, HALO_RIGHT = (REACH - LEFT + RUN - 1) / RUN;
const int HALO_ROWS = WINDOW_HEIGHT - 1;
const int SPAN = HALO_LEFT + 1 + HALO_RIGHT;  // runs under an invocation's windows
const int START = HALO_LEFT * RUN - LEFT;     // the element of those at which its first window starts

#include "tile.glsl"

#endif
