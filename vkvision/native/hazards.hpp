// The one place that decides on barriers. The order of submission alone orders nothing.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "device.hpp"

namespace vkvision {

// The last stretches between barriers in which some memory was read and was written.
struct Usage {
    int64_t read_in = -1, written_in = -1;
};

// The memory that one command uses.
class Accesses {
public:
    struct Access {
        Usage* usage;
        bool writes;
    };

    void add(Usage& usage, bool writes) { all.at(count++) = {&usage, writes}; }
    const Access* begin() const { return all.data(); }
    const Access* end() const { return all.data() + count; }

private:
    std::array<Access, MAX_STORAGE_BINDINGS + 1> all;  // the storage bindings, and the flags or a grid
    size_t count = 0;
};

// A barrier is global, and covers all that was submitted to the queue before it, so this spans sequences.
class Hazards {
public:
    // Whether a command depends on one since the last barrier.
    bool need_barrier(const Accesses& accesses) const {
        for (const auto& [usage, writes] : accesses)
            if (usage->written_in == stretch || (writes && usage->read_in == stretch)) return true;
        return false;
    }
    void note_barrier() { stretch++; }
    void note(const Accesses& accesses) const {
        for (const auto& [usage, writes] : accesses) (writes ? usage->written_in : usage->read_in) = stretch;
    }

private:
    int64_t stretch = 0;  // how many barriers there have been
};

}  // namespace vkvision
