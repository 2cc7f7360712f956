// The memory of an Intel card, which only a DRM query gives.
#pragma once

#include <string>
#include <string_view>

#include "model/reading.hpp"

namespace gpuscope {

struct IntelMemory {
  Reading total_bytes, used_bytes, free_bytes;
};

// `driver` is "i915" or "xe".
IntelMemory query_intel_memory(std::string_view driver, const std::string& node);
IntelMemory parse_intel_memory(std::string_view driver, std::string_view reply);

}  // namespace gpuscope
