#include "glslang.hpp"

#include <SPIRV/GlslangToSpv.h>
#include <glslang/Public/ResourceLimits.h>
#include <glslang/Public/ShaderLang.h>

#include <atomic>
#include <cstdlib>
#include <list>
#include <mutex>

namespace vkvision {
namespace {

constexpr size_t MAX_INCLUDE_DEPTH = 32;
constexpr uint32_t GLSL_INSTRUCTIONS = 1;  // the id under which glslang imports GLSL.std.450
constexpr int GLSL_VERSION = 450;
constexpr unsigned RULES = EShMsgSpvRules | EShMsgVulkanRules;

class Includer : public glslang::TShader::Includer {
public:
    explicit Includer(const Sources& sources) : sources(sources) {}

    IncludeResult* includeSystem(const char* name, const char* includer, size_t depth) override {
        const auto found = sources.includes.find({std::strtoul(includer, nullptr, 10), name});
        if (found == sources.includes.end() || depth > MAX_INCLUDE_DEPTH) return nullptr;
        const std::string& text = sources.texts.at(found->second);
        return &results.emplace_back(std::to_string(found->second), text.data(), text.size(), nullptr);
    }
    IncludeResult* includeLocal(const char* name, const char* includer, size_t depth) override {
        return includeSystem(name, includer, depth);
    }
    void releaseInclude(IncludeResult*) override {}

private:
    const Sources& sources;
    std::list<IncludeResult> results;
};

// glslang leaves `precise` off fma(), so that a driver may fuse one and split the next. This puts it on every one.
void mark_every_fma(std::vector<uint32_t>& spirv) {
    constexpr uint32_t EXTENDED = 12, FMA = 50, DECORATE = 71, NO_CONTRACTION = 42, FIRST_TYPE = 19, LAST_TYPE = 39;
    std::vector<uint32_t> decorations;
    size_t types = 0;  // which follow the decorations
    for (size_t at = 5; at < spirv.size(); at += spirv[at] >> 16) {
        const uint32_t operation = spirv[at] & 0xFFFF;
        if (types == 0 && operation >= FIRST_TYPE && operation <= LAST_TYPE) types = at;
        if (operation == EXTENDED && spirv[at + 3] == GLSL_INSTRUCTIONS && spirv[at + 4] == FMA)
            decorations.insert(decorations.end(), {3 << 16 | DECORATE, spirv[at + 2], NO_CONTRACTION});
    }
    spirv.insert(spirv.begin() + static_cast<std::ptrdiff_t>(types), decorations.begin(), decorations.end());
}

Compiled compile(const Sources& sources, const std::string& preamble) {
    glslang::TShader shader(EShLangCompute);
    const char* text = sources.texts.at(0).data();
    const auto length = static_cast<int>(sources.texts[0].size());
    shader.setStringsWithLengths(&text, &length, 1);
    shader.setPreamble(preamble.c_str());
    shader.setEnvInput(glslang::EShSourceGlsl, EShLangCompute, glslang::EShClientVulkan, 100);
    shader.setEnvClient(glslang::EShClientVulkan, glslang::EShTargetVulkan_1_1);
    shader.setEnvTarget(glslang::EShTargetSpv, glslang::EShTargetSpv_1_3);

    Includer includer(sources);
    const auto rules = static_cast<EShMessages>(RULES);
    const bool parsed = shader.parse(GetDefaultResources(), GLSL_VERSION, ENoProfile, false, false, rules, includer);
    Compiled result{{}, shader.getInfoLog()};
    if (!parsed) return result;

    glslang::TProgram program;
    program.addShader(&shader);
    if (program.link(rules)) glslang::GlslangToSpv(*program.getIntermediate(EShLangCompute), result.spirv);
    mark_every_fma(result.spirv);
    result.log += program.getInfoLog();
    return result;
}

}  // namespace

// glslang sets up its globals during the first compilation.
Compiled compile_glsl(const Sources& sources, const std::string& preamble) {
    static std::mutex first;
    static std::atomic<bool> has_compiled{false};
    if (!has_compiled) {
        const std::scoped_lock alone(first);
        if (!has_compiled) {
            glslang::InitializeProcess();
            Compiled result = compile(sources, preamble);
            has_compiled = !result.spirv.empty();
            return result;
        }
    }
    return compile(sources, preamble);
}

std::string glslang_version() {
    const glslang::Version version = glslang::GetVersion();
    return std::to_string(version.major) + "." + std::to_string(version.minor) + "." + std::to_string(version.patch);
}

}  // namespace vkvision
