// A record of what a stream does, for the tests. It is off unless they ask for it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

namespace vkvision {

struct Log {
    using Event = std::tuple<std::string, uint64_t, std::string>;  // what happened, its work or bytes, its kernel

    void add(const char* what, uint64_t amount = 0, std::string_view kernel = {}) {
        if (on) events.emplace_back(what, amount, kernel);
    }

    bool on = false;
    std::vector<Event> events;
};

}  // namespace vkvision
