// Between sRGB (IEC 61966-2-1) and CIE L*a*b* under D65, a channel at a time. Integer images are computed in 8.24.
// Lab is (L / 100, (a + 128) / 255, (b + 128) / 255) here.
#ifndef LAB_GLSL
#define LAB_GLSL
#include "powers.glsl"

#define FIXED(x) int((x) * 16777216.0)

int times(int a, int b) {
    imulExtended(a, b, a, b);
    return a << 8 | int(uint(b) >> 24);
}
float times(float a, float b) {
    precise float product = a * b;
    return product;
}

// Integers are taken as 1 at most.
int raised(int x, int power) { return int(two_to_minus(times(max(minus_log2(max(x, 1)), 0), power)) >> 7); }
float raised(float x, float power) { return exp2(log2(x) * power); }

#define LAB_STEPS(T, Triple, K) \
    T weighed(Triple v, Triple weights) { \
        precise T sum = times(v.x, weights.x) + times(v.y, weights.y) + times(v.z, weights.z); \
        return sum; \
    } \
    T linear_of(T v) { return v <= K(0.04045) ? times(v, K(1 / 12.92)) : raised(times(v + K(0.055), K(1 / 1.055)), K(2.4)); } \
    T root_of_xyz(Triple rgb, uint channel) { \
        T t = weighed(rgb, channel == 0   ? Triple(K(0.4339528), K(0.3762194), K(0.1898278)) \
                           : channel == 1 ? Triple(K(0.212671), K(0.71516), K(0.072169)) \
                                          : Triple(K(0.0177579), K(0.1094765), K(0.8727656))); \
        return t <= K(216.0 / 24389) ? times(t, K(841.0 / 108)) + K(4.0 / 29) : raised(t, K(1.0 / 3)); \
    } \
    T lab_of(Triple f, uint channel) { \
        return channel == 0   ? times(f.y, K(1.16)) - K(0.16) \
               : channel == 1 ? times(f.x - f.y, K(500.0 / 255)) + K(128.0 / 255) \
                              : times(f.y - f.z, K(200.0 / 255)) + K(128.0 / 255); \
    } \
    T xyz_of(Triple lab, uint channel) { \
        T f = times(lab.x + K(0.16), K(1 / 1.16)); \
        if (channel == 0) f += times(lab.y - K(128.0 / 255), K(255.0 / 500)); \
        if (channel == 2) f -= times(lab.z - K(128.0 / 255), K(255.0 / 200)); \
        return f <= K(6.0 / 29) ? times(f - K(4.0 / 29), K(108.0 / 841)) : times(times(f, f), f); \
    } \
    T srgb_of(Triple xyz, uint channel) { \
        T t = weighed(xyz, channel == 0   ? Triple(K(3.0799349), K(-1.5371515), K(-0.5427834)) \
                           : channel == 1 ? Triple(K(-0.9212342), K(1.87599), K(0.0452442)) \
                                          : Triple(K(0.0528897), K(-0.2040413), K(1.1511517))); \
        t = t < 0 ? 0 : t > K(1) ? K(1) : t; \
        return t <= K(0.0031308) ? times(t, K(12.92)) : times(raised(t, K(1 / 2.4)), K(1.055)) - K(0.055); \
    }

LAB_STEPS(int, ivec3, FIXED)
LAB_STEPS(float, vec3, float)

// Between 8.24 and an unsigned element, which runs to `white`.
int share_of_white(uint bits, uint white) { return times(int(bits * (65535 / white) << 8), FIXED(65536.0 / 65535)); }
uint scaled_to_white(int share, uint white) { return uint(times(clamp(share, 0, FIXED(1)), int(white << 8)) + 128) >> 8; }

#endif
