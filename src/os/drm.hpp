// Queries to Intel's DRM drivers. Each opens the device for the one call, which wakes it, and keeps nothing
// open that would stop the driver from being unloaded.
#pragma once

#include <string>

#include "base/result.hpp"

namespace gpuscope::os {

// The bytes of a drm_i915_query_memory_regions.
Result<std::string> query_i915_memory_regions(const std::string& node);
// The bytes of a drm_xe_query_mem_regions.
Result<std::string> query_xe_memory_regions(const std::string& node);

}  // namespace gpuscope::os
