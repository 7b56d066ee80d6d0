// GLSL to SPIR-V, by the glslang that is built into this module.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

namespace vkvision {

// Files are known by their numbers, so that no path has to survive being quoted. The shader itself is number 0.
struct Sources {
    std::vector<std::string> texts;
    std::map<std::pair<size_t, std::string>, size_t> includes;  // by the including file and the name as written
};

struct Compiled {
    std::vector<uint32_t> spirv;  // empty if there was an error
    std::string log;
};

// Compiles a compute shader for Vulkan 1.1. Several threads may do so at once.
Compiled compile_glsl(const Sources& sources, const std::string& preamble);
std::string glslang_version();

}  // namespace vkvision
