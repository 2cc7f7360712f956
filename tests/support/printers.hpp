// How failed assertions show the project's types.
#pragma once

#include <ostream>

#include "model/reading.hpp"

namespace gpuscope {

inline void PrintTo(Reason reason, std::ostream* out) {
  *out << name_of(reason);
}

inline void PrintTo(const Reading& reading, std::ostream* out) {
  reading ? *out << *reading : *out << name_of(reading.reason());
}

}  // namespace gpuscope
