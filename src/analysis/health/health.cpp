#include "analysis/health/health.hpp"

#include "analysis/health/checks.hpp"

namespace gpuscope {

Findings judge_health(const HealthQuestion& question) {
  // clang-format off
  const std::initializer_list<Check*> checks{
      // The GPUs
      check_gpu_presence,
      check_gpu_models,
      check_gpu_software,
      check_gpu_state,
      check_gpu_memory,
      check_gpu_temperatures,
      check_gpu_clocks,
      check_gpu_power,
      check_gpu_pcie,
      check_gpu_nvlinks,

      // The platform
      check_pcie_paths, check_pcie_aer, check_acs, check_iommu, check_fabric_manager, check_fabric_ports,
      check_fabric_flaps, check_fabric_firmware, check_gpudirect_rdma, advise_on_host_settings,

      // The kernel log
      check_kernel_log,

      // Benchmarks and diagnostics
      check_tool_results,
      check_measurements,

  };
  // clang-format on
  Findings findings;
  for (Check* check : checks) check(question, findings);
  return findings;
}

}  // namespace gpuscope
