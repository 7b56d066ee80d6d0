// Semi-global matching (Hirschmüller, "Stereo processing by semiglobal matching and mutual information", 2008). A volume has 16 bits
// for each pixel and disparity, and LANES chunks for each pixel. The high 5 bits are the cost of the match, and the others add up
// what the paths pay beyond that. A band of the image's rows is a volume of its own, so that it fits in one binding.
#ifndef COST_VOLUME_GLSL
#define COST_VOLUME_GLSL
#include "grid.glsl"

const int SUM_BITS = 11, NUMBER_BITS = 9;

uint entry_of(uvec4 chunk, int i) { return bitfieldExtract(chunk[i / 2], 16 * (i & 1), 16); }
uint total_of(uint entry) { return 4 * (entry >> SUM_BITS) + (entry & (1 << SUM_BITS) - 1); }

#endif
