// A window whose size is compiled in. Options: WINDOW_WIDTH, WINDOW_HEIGHT and ANCHOR_X.
// With VOLUME it has WINDOW_DEPTH slices, which are read one after another.
#ifndef WINDOW_GLSL
#define WINDOW_GLSL
#include "types.glsl"

#ifndef WINDOW_WIDTH
#define WINDOW_WIDTH 3
#endif
#ifndef WINDOW_HEIGHT
#define WINDOW_HEIGHT WINDOW_WIDTH
#endif
#ifndef WINDOW_DEPTH
#define WINDOW_DEPTH 1
#endif
#ifndef ANCHOR_X
#define ANCHOR_X (WINDOW_WIDTH / 2)
#endif

const int LEFT = ANCHOR_X * CHANNELS, REACH = (WINDOW_WIDTH - 1) * CHANNELS;  // in elements
const int HALO_LEFT = (LEFT + RUN - 1) / RUN, HALO_RIGHT = (REACH - LEFT + RUN - 1) / RUN;  // in runs
const int HALO_ROWS = WINDOW_HEIGHT - 1;      // above and below together
const int SPAN = HALO_LEFT + 1 + HALO_RIGHT;  // runs under an invocation's windows
const int START = HALO_LEFT * RUN - LEFT;     // the element of those at which its first window starts

#endif
