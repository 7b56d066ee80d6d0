// kp::Algorithm, which vkvision does not use, formats one error with fmt. A declaration is all that it needs.
#pragma once

#include <string>

namespace fmt {

template <class... Values>
std::string format(const char* pattern, const Values&... values);

}  // namespace fmt
