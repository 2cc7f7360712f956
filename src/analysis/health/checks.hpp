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
Check check_pcie_paths;
Check check_pcie_aer;
Check check_acs;
Check check_iommu;
Check check_fabric_manager;
Check check_fabric_ports;
Check check_fabric_flaps;
Check check_fabric_firmware;
Check check_gpudirect_rdma;
Check advise_on_host_settings;

// log/
Check check_kernel_log;
Check check_logged_events;  // a part of check_kernel_log

// performance/
Check check_measurements;
Check check_tool_results;

}  // namespace gpuscope
