// Images whose pixels are two floats.
#ifndef COMPLEX_GLSL
#define COMPLEX_GLSL
#include "inputs.glsl"
#include "store.glsl"

vec2 complex_at(int which, ivec2 at, uint plane) { return uintBitsToFloat(input_unit(which, 2, row_start(geometry.images[which], at.y, plane), at.x).xy); }
void store_complex(ivec2 at, vec2 value) { store_unit(0, 2, row_start(geometry.images[INPUTS], at.y), at.x, floatBitsToUint(value).xyxy); }

vec2 conjugate(vec2 a) { return vec2(a.x, -a.y); }

vec2 product(vec2 a, vec2 b) {
    precise vec2 result = fma(a.xx, b, a.yy * vec2(-b.y, b.x));
    return result;
}

#endif
