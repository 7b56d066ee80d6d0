// A view as a Python object. Its methods for users are in runtime/tensor.py.
#pragma once

#include "gil.hpp"
#include "stream.hpp"

namespace vkvision {

struct Tensor {
    View view;
    std::shared_ptr<Stream> stream;
    nb::object context;  // the Python object that has the stream
};

// Returns the object's Tensor, or null if it is something else.
Tensor* as_tensor(nb::handle object);
// Wraps a view in the context of another Tensor.
nb::object new_tensor(View view, const Tensor& like);
Form form_from(const nb::bytes& packed);

// An object's memory, for as long as this lives.
class HostBuffer {
public:
    // It is false if the object has none.
    HostBuffer(nb::handle object, int flags);
    HostBuffer(const HostBuffer&) = delete;
    HostBuffer& operator=(const HostBuffer&) = delete;
    ~HostBuffer();

    explicit operator bool() const { return acquired; }
    // The bytes from row to row, for a C-ordered array or a 2-D one of rows. It throws if the sizes differ.
    std::ptrdiff_t pitch_for(const Rows& rows) const;

    Py_buffer memory{};

private:
    bool acquired;
};

inline std::string_view bytes_of(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

void bind_tensor(nb::module_& module);

}  // namespace vkvision
