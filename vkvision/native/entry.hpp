// Which calls a Program serves, and how their late values get into its data.
#pragma once

#include "program.hpp"
#include "signature.hpp"

namespace vkvision {

// The descriptions of a call's leaves, each made when it is first needed.
class Leaves {
public:
    // Without `may_wait`, the contents of a Tensor have no description.
    Leaves(const std::vector<nb::object>& objects, bool may_wait);

    // Null if there is none.
    const std::string* description(size_t leaf, bool contents);

    const std::vector<nb::object>& objects;

private:
    struct Description {
        std::string bytes;
        bool made = false, exists = false;
    };
    std::vector<Description> descriptions;  // a form and contents for each
    bool may_wait;
};

// A leaf must have this form, or these contents.
struct Guard {
    size_t leaf;
    bool contents;
    std::string expected;
};

// A late value: a function from some leaves to bytes, or to None if the Program cannot serve them.
class Binder {
public:
    struct Place {
        size_t from, bytes, to;  // from within the function's result, to within the data
    };

    // The result must depend only on the leaves' forms and, with `contents`, on their contents.
    Binder(nb::object function, std::vector<size_t> leaves, bool contents, std::vector<Place> places);

    bool bind(Leaves& given, std::string& data);

    nb::object function;

private:
    struct Known {
        std::string description;
        nb::object result;
    };
    nb::object result_for(Leaves& given);

    std::vector<size_t> leaves;
    bool contents;
    std::vector<Place> places;
    std::vector<Known> recent;  // so that a value which comes again costs no call to Python
    size_t oldest = 0;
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
    // Whether it serves a call. If so `data` is what its Program runs on, and may lie in `buffer`.
    bool matches(Leaves& leaves, std::string& buffer, std::string_view& data);

    nb::object owner;
    std::shared_ptr<Program> program;
    uint64_t limits_serial;  // of the capabilities that it was compiled for
    nb::bytes initial_data;
    std::vector<Guard> guards;
    std::vector<Binder> binders;
    std::optional<Repeat> repeat;
    uint64_t last_used = 0;
    std::shared_ptr<Expiry> expiry;  // if its shaders stand in for some that are being built
};

}  // namespace vkvision
