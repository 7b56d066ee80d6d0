// What tells one call from another: the structure of its arguments, and the descriptions of their leaves.
#pragma once

#include <string>
#include <vector>

#include "gil.hpp"

namespace vkvision {

// Leaves are Tensors, arrays, numbers, nested lists of numbers, and whatever Python must look at.
struct Flattened {
    nb::object key;  // hashable: all but the leaves
    std::vector<nb::object> leaves;
};

// Walks tuples, lists, dicts and dataclasses, depth first.
class Flattener {
public:
    // For a type that is not built in, `classify` returns a dataclass's field names, True if its values are part of
    // the key, or False if they are leaves.
    explicit Flattener(nb::object classify) : classify(std::move(classify)) {}

    Flattened flatten(const nb::tuple& args, const nb::dict& kwargs);
    nb::object kind_of(nb::handle type);

private:
    nb::object classify;
    nb::dict kinds;
};

void set_numpy_types(nb::handle array, nb::handle number);

// Both append bytes that are equal for equal leaves, or return false if there are none: then no call is like this one.
// A form is the kind, the type, the layout and the shape; of numbers, only how deeply they are nested.
// The contents of a Tensor are waited for.
bool describe_form(nb::handle leaf, std::string& bytes);
bool describe_contents(nb::handle leaf, std::string& bytes);

}  // namespace vkvision
