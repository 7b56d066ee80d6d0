// Which calls a Program serves.
#pragma once

#include "binder.hpp"

namespace vkvision {

// A leaf must have this form, or these contents.
struct Guard {
    size_t leaf;
    bool contents;
    std::string expected;
};

// How native code alone makes a call whose images are all Tensors.
struct Repeat {
    std::vector<size_t> inputs;                  // a leaf for each of the Program's
    std::vector<std::optional<size_t>> targets;  // a leaf, or none, for each output
    bool exclusive;                              // Python must look at a target in another leaf's memory
    nb::object assemble;                         // from (outputs, leaves) to the result; None for the first output
};

// Python sets this when the entries that have it should serve no more calls.
struct Expiry {
    bool expired = false;
};

struct Entry {
    bool expired() const { return expiry && expiry->expired; }
    // If it serves a call, the data for its Program, which may be `buffer`.
    const Data* data_for(Leaves& leaves, Data& buffer) const;

    nb::object owner;
    std::shared_ptr<Program> program;
    uint64_t limits_serial;  // of the capabilities that it was compiled for
    Data initial_data;
    std::vector<Guard> guards;
    std::vector<Binder> binders;
    std::optional<Repeat> repeat;
    uint64_t last_used = 0;
    std::shared_ptr<Expiry> expiry;  // if its shaders stand in for some that are being built
};

}  // namespace vkvision
