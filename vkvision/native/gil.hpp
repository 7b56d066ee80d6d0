// Letting Python run: in other threads while we wait, and in callbacks.
#pragma once

#include <nanobind/nanobind.h>

#include <initializer_list>
#include <utility>

namespace vkvision {

namespace nb = nanobind;

// Releases the GIL for as long as it lives.
class WithoutGil {
public:
    WithoutGil() : state(PyEval_SaveThread()) {}
    WithoutGil(const WithoutGil&) = delete;
    WithoutGil& operator=(const WithoutGil&) = delete;
    ~WithoutGil();

private:
    PyThreadState* state;
};

template <class Work>
auto without_gil(Work&& work) {
    const WithoutGil released;
    return std::forward<Work>(work)();
}

// Runs Python's signal handlers, and throws what they raise. They may call us, so all state must be consistent.
void check_signals();

// Calls a function with a tuple of arguments. The same holds for it.
nb::object call_python(nb::handle function, const nb::tuple& arguments);

}  // namespace vkvision
