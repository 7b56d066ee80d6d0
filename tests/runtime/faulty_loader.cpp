// Stands in for the Vulkan loader, passes every call on to it, counts them, and makes chosen ones fail.
// vkvision's calls have at most ten arguments, none of them floats, so one signature does for all.
#include <dlfcn.h>

#include <array>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <mutex>
#include <string>
#include <utility>

namespace {

using Word = uintptr_t;
#define PARAMETERS Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, Word j
using Function = Word (*)(PARAMETERS);

constexpr int NOT_READY = 1, DEVICE_LOST = -4;
constexpr size_t MOST_FUNCTIONS = 1500;

struct Entry {
    std::string name;
    Function real;
    long calls, successes;
};

// Never destroyed, because calls still come while the process ends.
auto& entries = *new std::array<Entry, MOST_FUNCTIONS>{};
auto& numbers = *new std::map<std::string, size_t>;
auto& failing = *new std::string;
std::mutex mutex;
long spared, remaining, injected;
int failure;
Word device;

__attribute__((noinline)) Word forward(Entry& entry, PARAMETERS) {
    std::unique_lock lock(mutex);
    entry.calls++;
    if (entry.name == failing && spared-- <= 0 && remaining > 0) {
        remaining--, injected++;
        // A device that is really lost runs nothing more, so this one must not either.
        if (failure == DEVICE_LOST && device) entries[numbers["vkDeviceWaitIdle"]].real(device, 0, 0, 0, 0, 0, 0, 0, 0, 0);
        // And a command buffer whose end fails is not being recorded any more.
        if (entry.name == "vkEndCommandBuffer") entry.real(a, 0, 0, 0, 0, 0, 0, 0, 0, 0);
        return failure;
    }
    // Short work is only polled for.
    if (entry.name == "vkGetFenceStatus" && failing == "vkWaitForFences") return NOT_READY;
    if (entry.name == "vkDestroyDevice" && a == device) device = 0;
    lock.unlock();
    Word result = entry.real(a, b, c, d, e, f, g, h, i, j);
    lock.lock();
    if (entry.name == "vkCreateDevice") device = *reinterpret_cast<Word*>(d);
    bool destroys_nothing = entry.name.rfind("vkDestroy", 0) == 0 && entry.name != "vkDestroyDevice" && !b;
    entry.successes += !destroys_nothing;
    return result;
}

template <size_t number>
Word stub(PARAMETERS) {
    return forward(entries[number], a, b, c, d, e, f, g, h, i, j);
}

template <size_t... number>
constexpr std::array<Function, sizeof...(number)> stubs(std::index_sequence<number...>) {
    return {stub<number>...};
}

}  // namespace

extern "C" {

Function vkGetInstanceProcAddr(void* instance, const char* name) {
    static constexpr auto all = stubs(std::make_index_sequence<MOST_FUNCTIONS>());
    static auto find = reinterpret_cast<Function (*)(void*, const char*)>(
        dlsym(dlopen(std::getenv("REAL_LOADER"), RTLD_NOW), "vkGetInstanceProcAddr"));
    Function real = find(instance, name);
    if (!real) return nullptr;
    size_t number = numbers.try_emplace(name, numbers.size()).first->second;
    entries.at(number).name = name;
    entries[number].real = real;
    return all[number];
}

// After `after` more calls of a function, the next `times` return `result`. Returns how many failed before.
long fail(const char* name, long after, long times, int result) {
    std::lock_guard lock(mutex);
    failing = name, spared = after, remaining = times, failure = result;
    return std::exchange(injected, 0);
}

// A line for each function that was called: its name, its calls, and those that took effect.
const char* report() {
    static std::string text;
    std::lock_guard lock(mutex);
    text.clear();
    for (const Entry& entry : entries)
        if (entry.calls) text += entry.name + " " + std::to_string(entry.calls) + " " + std::to_string(entry.successes) + "\n";
    return text.c_str();
}
}
