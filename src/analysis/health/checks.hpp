// The list of checks. A check is one short file, declared here and named in health.cpp.
#pragma once

#include "analysis/health/health.hpp"

namespace gpuscope {

using Check = void(const HealthQuestion&, Findings&);

// gpu/

// platform/

// log/

// performance/

}  // namespace gpuscope
