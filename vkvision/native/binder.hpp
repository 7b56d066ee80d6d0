// Late values: how new arguments get into the data of a Program that was made for others.
#pragma once

#include <deque>

#include "program.hpp"
#include "signature.hpp"

namespace vkvision {

// What a binder's function has returned: a variant, which stands for all that a Program has fixed, and then parts.
class Bound {
public:
    Bound(std::string description, nb::handle result);
    Bound(const Bound&) = delete;
    Bound& operator=(const Bound&) = delete;
    ~Bound() { all_bytes -= bytes; }

    const std::string description;  // of the leaves
    const size_t hash;              // of that
    nb::object variant;             // not valid if the result was None
    std::vector<std::shared_ptr<Part>> parts;
    size_t bytes;
    static inline size_t all_bytes = 0;  // the GIL guards it
};

class Function;

// A call's leaves, with what has been worked out from them while its entries are tried.
class Leaves {
public:
    // Without `may_wait`, the contents of a Tensor have no description.
    Leaves(const std::vector<nb::object>& objects, bool may_wait);

    // Null if there is none.
    const std::string* description(size_t leaf, bool contents);

    struct Result {
        std::shared_ptr<Function> function;
        std::shared_ptr<const Bound> bound;
    };

    const std::vector<nb::object>& objects;
    std::vector<Result> results;  // so that a function runs once, however many entries have it

private:
    struct Description {
        std::string bytes;
        bool made = false, exists = false;
    };
    std::vector<Description> descriptions;  // a form and contents for each
    bool may_wait;
};

// A Python function from some leaves to (variant, *parts) or None, which the binders of several Programs may share.
class Function {
public:
    // Each argument is a leaf, or else a constant. The result must depend only on the leaves' forms and, with
    // `contents`, on their contents.
    Function(nb::object function, std::vector<std::optional<size_t>> leaves, nb::tuple constants, bool contents);

    // Null if a leaf has no description. The latest results are kept, so that a value which comes again costs no
    // call to Python, and no upload. They may take `own_bytes`, and more while all functions together keep little.
    std::shared_ptr<const Bound> result_for(Leaves& given, size_t own_bytes);

private:
    nb::object call(const Leaves& given) const;

    nb::object function;
    std::vector<std::optional<size_t>> leaves;
    nb::tuple constants;
    bool contents;
    std::deque<std::shared_ptr<const Bound>> recent;  // the latest last
    size_t recent_bytes = 0;
};

// What one Program makes of a function's result.
struct Binder {
    struct Place {
        bool is_table;
        size_t start, room;  // within the fixed data; or else `start` is the number of a table
    };

    // Null if the Program cannot serve these leaves.
    std::shared_ptr<const Bound> bind(Leaves& given) const;
    void write(const Bound& bound, Data& data) const;

    std::shared_ptr<Function> function;
    nb::object variant;
    std::vector<Place> places;  // for each part, or none if the values are only checked
    size_t own_bytes;
};

}  // namespace vkvision
