// The arithmetic of colours. Results are an element's bits.
#ifndef COLOR_GLSL
#define COLOR_GLSL
#include "rounding.glsl"

const int COLOR_BITS = 15;

// One row of a colour matrix: three weights, and an offset that includes the half for rounding.
uint mixed(ivec3 color, uvec4 row, int type) {
    ivec4 k = ivec4(row);
    return saturated(color.x * k.x + color.y * k.y + color.z * k.z + k.w >> COLOR_BITS, type);
}

float mixed(vec3 color, uvec4 row) {
    vec3 k = uintBitsToFloat(row.xyz);
    precise float sum = fma(color.x, k.x, fma(color.y, k.y, color.z * k.z));
    return sum;
}

// Exactly n / d, if that and d are below 2^17. GPUs take far longer over a division of integers.
uint small_quotient(uint n, uint d) {
    uint estimate = uint(float(n) / float(d) + 0.5);
    return estimate - uint(int(n - estimate * d) < 0);
}

// Hue is in steps of two degrees.
uvec3 hsv_of(ivec3 rgb) {
    int value = max(max(rgb.r, rgb.g), rgb.b), chroma = value - min(min(rgb.r, rgb.g), rgb.b);
    int sixths = value == rgb.r ? rgb.g - rgb.b : value == rgb.g ? rgb.b - rgb.r + 2 * chroma : rgb.r - rgb.g + 4 * chroma;
    uint hue = small_quotient(60 * sixths + 361 * chroma, max(2 * chroma, 1));
    return uvec3(min(hue, hue - 180), small_quotient(510 * chroma + value, max(2 * value, 1)), value);
}

uvec3 rgb_of(ivec3 hsv) {
    uvec3 k = uvec3(hsv.x + ivec3(150, 90, 30)) % 180;
    ivec3 share = clamp(min(ivec3(k), 120 - ivec3(k)), 0, 30);
    return uvec3(hsv.z * (7650 - hsv.y * share) + 3825) / 7650;
}

// Hue is in degrees, and saturation from 0 to 1.
vec3 hsv_of(vec3 rgb) {
    precise float value = max(max(rgb.r, rgb.g), rgb.b), chroma = value - min(min(rgb.r, rgb.g), rgb.b);
    precise vec2 sector = value == rgb.r ? vec2(rgb.g - rgb.b, 0) : value == rgb.g ? vec2(rgb.b - rgb.r, 120) : vec2(rgb.r - rgb.g, 240);
    precise float hue = chroma == 0 ? 0 : sector.x / chroma * 60 + sector.y;
    precise vec3 hsv = vec3(hue < 0 ? hue + 360 : hue, value == 0 ? 0 : chroma / abs(value), value);
    return hsv;
}

vec3 rgb_of(vec3 hsv) {
    precise vec3 k = fract((hsv.x + vec3(300, 180, 60)) * (1.0 / 360)) * 6;
    precise vec3 rgb = hsv.z * (1 - hsv.y * clamp(min(k, 4 - k), 0, 1));
    return rgb;
}

#endif
