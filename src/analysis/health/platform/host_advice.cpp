// Settings of the host that can slow a job. They are choices, not faults, so they only ever give advice.
#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "analysis/health/checks.hpp"
#include "analysis/health/platform/rails.hpp"
#include "base/text.hpp"

namespace gpuscope {
namespace {

Finding setting_advice(std::string id, std::string summary, Evidence evidence, std::string action) {
  return {.id = std::move(id),
          .status = Status::pass,
          .summary = std::move(summary),
          .evidence = {std::move(evidence)},
          .step = Step::fix_setting,
          .action = std::move(action)};
}

// The start of an assignment, and what it does.
constexpr auto costly_nccl_settings = std::to_array<KeyValue>({
    {"NCCL_P2P_DISABLE=1", "turns off NVLink and PCIe copies between GPUs"},
    {"NCCL_P2P_LEVEL=LOC", "turns off NVLink and PCIe copies between GPUs"},
    {"NCCL_SHM_DISABLE=1", "turns off shared memory between GPUs"},
    {"NCCL_IB_DISABLE=1", "turns off InfiniBand and RoCE"},
    {"NCCL_NET=Socket", "turns off InfiniBand and RoCE"},
    {"NCCL_NET_GDR_LEVEL=0", "turns off GPUDirect RDMA"},
    {"NCCL_NET_GDR_LEVEL=LOC", "turns off GPUDirect RDMA"},
    {"NCCL_NVLS_ENABLE=0", "turns off reductions in the NVSwitches"},
    {"NCCL_ALGO=", "overrides NCCL's choice of algorithm"},
    {"NCCL_PROTO=", "overrides NCCL's choice of protocol"},
    {"NCCL_DEBUG=TRACE", "logs every call"},
});

void advise_on_nccl(const HostSettings& settings, Findings& findings) {
  std::vector<std::string> effects;
  for (const std::string& variable : settings.nccl_variables) {
    for (const auto& [start, effect] : costly_nccl_settings) {
      if (variable.starts_with(start)) effects.push_back(fmt::format("{} {}", variable, effect));
    }
  }
  if (effects.empty()) return;
  findings.push_back(setting_advice("nccl-variables", join(effects, "; ") + ".",
                                    {"variables", join(settings.nccl_variables, " ")},
                                    "Unset what was only meant for debugging."));
}

void advise_on_limits(const Platform& platform, Findings& findings) {
  constexpr double ample_open_files = 4096;
  const Reading files = platform.settings.open_files_limit;
  if (files && *files < ample_open_files) {
    findings.push_back(setting_advice(
        "open-files",
        fmt::format("A process may open {} files; data loaders and NCCL can need more.", *files),
        {"open_files_limit", *files}, "Raise the limit for jobs: `ulimit -n 65536`."));
  }
  const Reading locked = platform.settings.locked_memory_limit_bytes;
  const auto is_fast = [&](const FabricPort& port) { return is_fast_adapter(platform, port.device); };
  if (locked && std::ranges::any_of(platform.fabric_ports, is_fast)) {
    findings.push_back(
        setting_advice("locked-memory",
                       fmt::format("A process may lock {}, and RDMA locks all memory that it registers.",
                                   format_bytes(*locked)),
                       {"locked_memory_limit_bytes", *locked},
                       "Lift the limit for jobs: `ulimit -l unlimited`, or Docker's `--ulimit memlock=-1`."));
  }
}

}  // namespace

void advise_on_host_settings(const HealthQuestion& question, Findings& findings) {
  // Advice counts as a pass, which a machine whose GPUs were not read has not earned.
  const auto is_readable = [](const GpuSample& sample) { return !sample.unavailable; };
  if (std::ranges::none_of(question.capture.latest().gpus, is_readable)) return;
  const HostSettings& settings = question.capture.platform.settings;
  if (settings.swap_used_bytes.value() >= gibibyte) {
    findings.push_back(
        setting_advice("swap",
                       fmt::format("{} of swap is in use; a job that touches it stalls its GPUs.",
                                   format_bytes(*settings.swap_used_bytes)),
                       {"swap_used_bytes", *settings.swap_used_bytes},
                       "Free some memory, or turn swap off on a compute node."));
  }
  if (settings.transparent_huge_pages == "never") {
    findings.push_back(setting_advice(
        "huge-pages", "Transparent huge pages are off, which slows work on large host buffers.",
        {"transparent_huge_pages", settings.transparent_huge_pages},
        "Write madvise to /sys/kernel/mm/transparent_hugepage/enabled."));
  }
  advise_on_limits(question.capture.platform, findings);
  advise_on_nccl(settings, findings);
}

}  // namespace gpuscope
