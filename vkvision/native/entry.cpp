#include "entry.hpp"

#include "tensor.hpp"

namespace vkvision {
namespace {

constexpr size_t RECENT_VALUES = 8, MAX_RECENT_BYTES = 2048;

}  // namespace

Leaves::Leaves(const std::vector<nb::object>& objects, bool may_wait)
    : objects(objects), descriptions(2 * objects.size()), may_wait(may_wait) {}

const std::string* Leaves::description(size_t leaf, bool contents) {
    Description& known = descriptions.at(2 * leaf + (contents ? 1 : 0));
    if (!known.made) {
        known.made = true;
        if (!contents)
            known.exists = describe_form(objects[leaf], known.bytes);
        else if (may_wait || !as_tensor(objects[leaf]))
            known.exists = describe_contents(objects[leaf], known.bytes);
    }
    return known.exists ? &known.bytes : nullptr;
}

Binder::Binder(nb::object function, std::vector<size_t> leaves, bool contents, std::vector<Place> places)
    : function(std::move(function)), leaves(std::move(leaves)), contents(contents), places(std::move(places)) {}

nb::object Binder::result_for(Leaves& given) {
    std::string description;
    for (const size_t leaf : leaves) {
        for (int part = 0; part < (contents ? 2 : 1); part++) {
            const std::string* bytes = given.description(leaf, part == 1);
            if (!bytes) return nb::none();
            description += *bytes;
        }
    }
    for (const Known& known : recent)
        if (known.description == description) return known.result;

    nb::list arguments;
    for (const size_t leaf : leaves) arguments.append(given.objects[leaf]);
    nb::object result = call_python(function, nb::tuple(arguments));
    if (description.size() + (result.is_none() ? 0 : nb::len(result)) <= MAX_RECENT_BYTES) {
        if (recent.size() < RECENT_VALUES)
            recent.push_back({std::move(description), result});
        else
            recent[oldest++ % RECENT_VALUES] = {std::move(description), result};
    }
    return result;
}

bool Binder::bind(Leaves& given, std::string& data) {
    const nb::object result = result_for(given);
    if (result.is_none()) return false;
    const std::string_view bytes = bytes_of(nb::cast<nb::bytes>(result));
    for (const Place& place : places) {
        if (place.from + place.bytes > bytes.size() || place.to + place.bytes > data.size())
            throw std::out_of_range("a late value does not fit its place");
        bytes.copy(&data[place.to], place.bytes, place.from);
    }
    return true;
}

bool Entry::matches(Leaves& leaves, std::string& buffer, std::string_view& data) {
    if (expired()) return false;
    for (const Guard& guard : guards) {
        const std::string* description = leaves.description(guard.leaf, guard.contents);
        if (!description || *description != guard.expected) return false;
    }
    data = bytes_of(initial_data);
    if (binders.empty()) return true;
    buffer = data;
    for (Binder& binder : binders)
        if (!binder.bind(leaves, buffer)) return false;
    data = buffer;
    return true;
}

}  // namespace vkvision
