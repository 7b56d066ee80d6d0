#include "signature.hpp"

#include "tensor.hpp"

namespace vkvision {
namespace {

// Beyond these a list is taken for a leaf unseen, so that one which is past an operator's limits is refused at once.
constexpr int MAX_DEPTH = 32;
constexpr int64_t MAX_ITEMS = int64_t{1} << 22;
constexpr size_t MAX_KNOWN_TYPES = 256;

struct NumpyTypes {
    nb::handle array, number;
};

NumpyTypes& numpy() {
    static NumpyTypes types;
    return types;
}

template <class Item>
void append(std::string& bytes, char tag, const Item& item) {
    bytes += tag;
    bytes.append(reinterpret_cast<const char*>(&item), sizeof item);
}

bool is_plain_sequence(PyObject* object) { return PyList_CheckExact(object) || PyTuple_CheckExact(object); }

bool is_instance(nb::handle object, nb::handle type) {
    return PyObject_TypeCheck(object.ptr(), reinterpret_cast<PyTypeObject*>(type.ptr())) != 0;
}

// Whether it is an array whose values are all that there is to it.
bool is_array(nb::handle object) {
    return object.type().is(numpy().array) || (is_instance(object, numpy().array) && !nb::hasattr(object, "mask"));
}

bool append_memory(nb::handle object, std::string& bytes) {
    HostBuffer host(object, PyBUF_STRIDES);
    if (!host) return false;
    const size_t start = bytes.size();
    bytes.resize(start + static_cast<size_t>(host.memory.len));
    if (PyBuffer_ToContiguous(&bytes[start], &host.memory, host.memory.len, 'C') != 0) throw nb::python_error();
    return true;
}

// Reads a number or a nested list of them. 1, 1.0 and True differ, since an operator may take only one of them.
class Numbers {
public:
    explicit Numbers(std::string& bytes) : bytes(bytes) {}

    bool read(nb::handle object, int depth = 0) {
        PyObject* item = object.ptr();
        too_large = too_large || depth > MAX_DEPTH || ++count > MAX_ITEMS;
        if (too_large) return false;
        deepest = std::max(deepest, depth);
        if (PyFloat_CheckExact(item)) {
            append(bytes, 'f', PyFloat_AsDouble(item));
        } else if (PyLong_CheckExact(item) || PyBool_Check(item)) {
            int overflow = 0;
            append(bytes, PyBool_Check(item) ? 'b' : 'i', PyLong_AsLongLongAndOverflow(item, &overflow));
            return overflow == 0;
        } else if (is_plain_sequence(item)) {
            const bool is_list = PyList_CheckExact(item);
            const Py_ssize_t size = is_list ? PyList_Size(item) : PyTuple_Size(item);
            append(bytes, is_list ? '[' : '(', size);
            for (Py_ssize_t i = 0; i < size; i++)
                if (!read(is_list ? PyList_GetItem(item, i) : PyTuple_GetItem(item, i), depth + 1)) return false;
        } else if (is_instance(object, numpy().number)) {
            append(bytes, 'n', reinterpret_cast<uintptr_t>(Py_TYPE(item)));
            return append_memory(object, bytes);
        } else {
            return false;
        }
        return true;
    }

    int64_t count = 0;
    int deepest = 0;
    bool too_large = false;

private:
    std::string& bytes;
};

nb::dict as_dict(nb::handle mapping) {
    nb::dict plain;
    for (const nb::handle name : mapping) plain[name] = mapping[name];
    return plain;
}

class Walk {
public:
    explicit Walk(Flattener& flattener) : flattener(flattener) { structure.reserve(256); }

    void items(nb::handle sequence, int depth) {
        if (PyTuple_Check(sequence.ptr()))
            for (const nb::handle item : nb::borrow<nb::tuple>(sequence)) value(item, depth + 1);
        else
            for (const nb::handle item : nb::tuple(sequence)) value(item, depth + 1);  // a copy: Python may run
        structure += ')';
    }

    void entries(const nb::dict& dict, int depth) {
        for (const auto& [name, item] : dict) {
            const nb::object kept = nb::borrow(item);
            constant(name);
            value(kept, depth + 1);
        }
        structure += '}';
    }

    Flattened result() {
        nb::object key = nb::bytes(structure.data(), structure.size());
        if (objects.is_valid()) {
            nb::borrow<nb::list>(objects).append(key);
            key = nb::tuple(objects);
        }
        return {std::move(key), std::move(leaves)};
    }

private:
    void value(nb::handle object, int depth) {
        PyObject* item = object.ptr();
        if (as_tensor(object) || is_array(object) || depth > MAX_DEPTH || ++count > MAX_ITEMS) return leaf(object);
        if (PyUnicode_CheckExact(item) || PyBool_Check(item) || object.is_none()) return constant(object);
        if (holds_numbers(object)) return leaf(object);
        if (PyList_Check(item) || PyTuple_Check(item) || PyDict_Check(item)) {
            container(object.type());
            if (!PyDict_Check(item)) return items(object, depth);
            // A subclass may have an order of its own, which Python follows too.
            return entries(PyDict_CheckExact(item) ? nb::borrow<nb::dict>(object) : as_dict(object), depth);
        }
        const nb::object kind = flattener.kind_of(object.type());
        if (PyBool_Check(kind.ptr())) return kind.ptr() == Py_True ? constant(object) : leaf(object);
        container(object.type());
        for (const nb::handle name : kind) value(nb::getattr(object, name), depth + 1);
    }

    bool holds_numbers(nb::handle object) {
        scratch.clear();
        Numbers numbers(scratch);
        const bool holds = numbers.read(object) || numbers.too_large;
        if (numbers.too_large || !holds) count += numbers.count;
        return holds;
    }

    void leaf(nb::handle object) {
        structure += '.';
        leaves.push_back(nb::borrow(object));
    }

    void container(nb::handle type) {
        if (type.is(reinterpret_cast<PyObject*>(&PyList_Type)) || type.is(reinterpret_cast<PyObject*>(&PyTuple_Type)))
            append(structure, '(', reinterpret_cast<uintptr_t>(type.ptr()));
        else
            constant(type);
    }

    void constant(nb::handle object) {
        if (PyUnicode_CheckExact(object.ptr())) {
            Py_ssize_t size = 0;
            if (const char* text = PyUnicode_AsUTF8AndSize(object.ptr(), &size)) {
                append(structure, '"', size);
                structure.append(text, static_cast<size_t>(size));
                return;
            }
            PyErr_Clear();
        }
        if (PyBool_Check(object.ptr()) || object.is_none())
            return append(structure, '=', reinterpret_cast<uintptr_t>(object.ptr()));
        append(structure, '#', reinterpret_cast<uintptr_t>(object.type().ptr()));
        if (!objects.is_valid()) objects = nb::list();
        nb::borrow<nb::list>(objects).append(object);
    }

    Flattener& flattener;
    std::string structure, scratch;
    nb::object objects;  // a list of what Python must compare, if there is any
    std::vector<nb::object> leaves;
    int64_t count = 0;
};

}  // namespace

Flattened Flattener::flatten(const nb::tuple& args, const nb::dict& kwargs) {
    Walk walk(*this);
    walk.items(args, 0);
    walk.entries(kwargs, 0);
    return walk.result();
}

nb::object Flattener::kind_of(nb::handle type) {
    if (PyObject* known = PyDict_GetItem(kinds.ptr(), type.ptr())) return nb::borrow(known);
    nb::object kind = call_python(classify, nb::make_tuple(type));
    if (kinds.size() >= MAX_KNOWN_TYPES) kinds.clear();
    kinds[type] = kind;
    return kind;
}

void set_numpy_types(nb::handle array, nb::handle number) { numpy() = {array.inc_ref(), number.inc_ref()}; }

bool describe_form(nb::handle leaf, std::string& bytes) {
    if (const Tensor* tensor = as_tensor(leaf)) {
        append(bytes, 'T', tensor->view.form);
        return true;
    }
    if (!is_array(leaf)) {
        std::string contents;
        Numbers numbers(contents);
        const bool described = numbers.read(leaf);
        append(bytes, 'N', numbers.deepest);
        return described;
    }
    const HostBuffer host(leaf, PyBUF_STRIDES | PyBUF_FORMAT);
    if (!host) return false;
    append(bytes, host.memory.readonly != 0 ? 'R' : 'W', static_cast<char>(host.memory.ndim));
    for (int axis = 0; axis < host.memory.ndim; axis++) append(bytes, 'x', host.memory.shape[axis]);
    bytes += host.memory.format;
    if (!leaf.type().is(numpy().array)) bytes += nb::str(nb::getattr(leaf, "layout", nb::none())).c_str();
    return true;
}

bool describe_contents(nb::handle leaf, std::string& bytes) {
    if (as_tensor(leaf)) return append_memory(call_python(leaf.attr("numpy"), nb::tuple()), bytes);
    if (!is_array(leaf)) return Numbers(bytes).read(leaf);
    // An array of objects holds only their addresses.
    const HostBuffer host(leaf, PyBUF_STRIDES | PyBUF_FORMAT);
    return host && std::string_view(host.memory.format).find('O') == std::string_view::npos &&
           append_memory(leaf, bytes);
}

}  // namespace vkvision
