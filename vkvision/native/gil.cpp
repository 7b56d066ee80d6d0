#include "gil.hpp"

#include <chrono>
#include <thread>

namespace vkvision {
namespace {

// At exit, Python before 3.14 ends a daemon thread by unwinding its stack, which would run our destructors without
// the GIL and then abort the process. This parks the thread instead, as 3.14 does.
class ParkOnUnwind {
public:
    ParkOnUnwind() = default;
    ParkOnUnwind(const ParkOnUnwind&) = delete;
    ParkOnUnwind& operator=(const ParkOnUnwind&) = delete;
    ~ParkOnUnwind() {
        if (returned) return;
        for (;;) std::this_thread::sleep_for(std::chrono::hours(1));
    }

    bool returned = false;
};

// Not inlined into a destructor, where the compiler would end the process before any unwinding.
NB_NOINLINE void take_gil(PyThreadState* state) {
    ParkOnUnwind guard;
    PyEval_RestoreThread(state);
    guard.returned = true;
}

}  // namespace

WithoutGil::~WithoutGil() { take_gil(state); }

void check_signals() {
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

nb::object call_python(nb::handle function, const nb::tuple& arguments) {
    ParkOnUnwind guard;
    PyObject* result = PyObject_Call(function.ptr(), arguments.ptr(), nullptr);
    guard.returned = true;
    if (!result) throw nb::python_error();
    return nb::steal(result);
}

}  // namespace vkvision
