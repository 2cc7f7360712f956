#include "analysis/health/health.hpp"

#include "analysis/health/checks.hpp"

namespace gpuscope {

namespace {

bool is_unexamined(const Capture& capture) {
  const auto& gpus = capture.inventory.gpus;
  bool has_read_any = false;
  bool has_unread_card = false;
  for (std::size_t i = 0; i < gpus.size(); ++i) {
    const auto reason = capture.latest().gpus[i].unavailable;
    if (!reason && !gpus[i].unified_memory) return false;
    has_read_any |= !reason;
    has_unread_card |= reason && reason != Reason::asleep && !gpus[i].unified_memory;
  }
  // A paste may name its GPUs as unread and still hold a log or a benchmark to judge.
  return capture.inputs.empty() && !gpus.empty() && (has_unread_card || !has_read_any);
}

}  // namespace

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
  // Healthy surroundings, or an integrated GPU, must not pass a machine whose GPUs could not be looked at.
  if (is_unexamined(question.capture) && verdict_of(findings) == Status::pass) {
    std::erase_if(findings, [](const Finding& finding) { return finding.status == Status::pass; });
  }
  return findings;
}

}  // namespace gpuscope
