#include "binder.hpp"

#include "tensor.hpp"

namespace vkvision {
namespace {

constexpr size_t RECENT_VALUES = 64, SHARED_BYTES = size_t{16} << 20;
constexpr size_t OVERHEAD_BYTES = 256;  // of the objects around a part

size_t hash_of(const std::string& bytes) { return std::hash<std::string>()(bytes); }

}  // namespace

Bound::Bound(std::string given, nb::handle result)
    : description(std::move(given)), hash(hash_of(description)), bytes(OVERHEAD_BYTES + description.size()) {
    if (!result.is_none()) {
        const auto items = nb::cast<nb::tuple>(result);
        variant = items[0];
        parts.reserve(items.size() - 1);
        for (size_t i = 1; i < items.size(); i++) {
            parts.push_back(std::make_shared<Part>(bytes_of(nb::cast<nb::bytes>(items[i]))));
            bytes += OVERHEAD_BYTES + parts.back()->bytes.size();
        }
    }
    all_bytes += bytes;
}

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

Function::Function(nb::object function, std::vector<std::optional<size_t>> leaves, nb::tuple constants, bool contents)
    : function(std::move(function)), leaves(std::move(leaves)), constants(std::move(constants)), contents(contents) {}

nb::object Function::call(const Leaves& given) const {
    nb::list objects;
    for (size_t i = 0; i < leaves.size(); i++) {
        const std::optional<size_t>& leaf = leaves[i];
        objects.append(leaf ? given.objects.at(*leaf) : nb::object(constants[i]));
    }
    return call_python(function, nb::tuple(objects));
}

std::shared_ptr<const Bound> Function::result_for(Leaves& given, size_t own_bytes) {
    std::string description;
    for (const auto& leaf : leaves) {
        if (!leaf) continue;
        const size_t number = *leaf;
        for (int part = 0; part < (contents ? 2 : 1); part++) {
            const std::string* bytes = given.description(number, part == 1);
            if (!bytes) return nullptr;
            description += *bytes;
        }
    }
    const size_t hash = hash_of(description);
    for (const auto& known : recent)
        if (known->hash == hash && known->description == description) return known;

    auto bound = std::make_shared<const Bound>(std::move(description), call(given));
    recent_bytes += bound->bytes;
    recent.push_back(bound);
    while (recent.size() > RECENT_VALUES || (recent_bytes > own_bytes && Bound::all_bytes > SHARED_BYTES)) {
        const std::shared_ptr<const Bound> oldest = std::move(recent.front());  // dropping it may run Python
        recent.pop_front();
        recent_bytes -= oldest->bytes;
    }
    return bound;
}

std::shared_ptr<const Bound> Binder::bind(Leaves& given) const {
    auto is_ours = [this](const Leaves::Result& result) { return result.function == function; };
    auto found = std::find_if(given.results.begin(), given.results.end(), is_ours);
    if (found == given.results.end()) {
        Leaves::Result result{function, function->result_for(given, own_bytes)};
        found = given.results.insert(given.results.end(), std::move(result));
    }
    const std::shared_ptr<const Bound>& bound = found->bound;
    return bound && bound->variant.is_valid() && bound->variant.equal(variant) ? bound : nullptr;
}

void Binder::write(const Bound& bound, Data& data) const {
    for (size_t number = 0; number < places.size(); number++) {
        const auto& [is_table, start, room] = places[number];
        const std::shared_ptr<Part>& part = bound.parts.at(number);
        if (is_table) {
            data.tables.at(start) = part;
            continue;
        }
        if (part->bytes.size() > room || start + room > data.fixed.size())
            throw std::out_of_range("a late value does not fit its place");
        part->bytes.copy(&data.fixed[start], room);
    }
}

}  // namespace vkvision
