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
