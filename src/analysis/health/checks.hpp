// The list of checks. A check is one short file, declared here and named in health.cpp.
#pragma once

#include "analysis/health/health.hpp"

namespace gpuscope {

using Check = void(const HealthQuestion&, Findings&);

// gpu/
Check check_gpu_presence;
Check check_gpu_models;
Check check_gpu_software;
Check check_gpu_state;
Check check_gpu_memory;
Check check_gpu_temperatures;
Check check_gpu_clocks;
Check check_gpu_power;
Check check_gpu_pcie;
Check check_gpu_nvlinks;

// platform/

// log/

// performance/

}  // namespace gpuscope
