#version 450
// Runs per-pixel steps that follow no filter. vkvision/compiler/expression.py supplies them, through store.glsl.
#extension GL_GOOGLE_include_directive : require
#include "store.glsl"

void main() {
    Unpacked nothing;
    store(stored_run(), nothing);
}
