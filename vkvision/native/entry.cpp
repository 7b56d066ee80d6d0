#include "entry.hpp"

namespace vkvision {

const Data* Entry::data_for(Leaves& leaves, Data& buffer) const {
    if (expired()) return nullptr;
    for (const Guard& guard : guards) {
        const std::string* description = leaves.description(guard.leaf, guard.contents);
        if (!description || *description != guard.expected) return nullptr;
    }
    for (const Binder& binder : binders) {
        const std::shared_ptr<const Bound> bound = binder.bind(leaves);
        if (!bound) return nullptr;
        if (&binder == binders.data()) buffer = initial_data;
        binder.write(*bound, buffer);
    }
    return binders.empty() ? &initial_data : &buffer;
}

}  // namespace vkvision
