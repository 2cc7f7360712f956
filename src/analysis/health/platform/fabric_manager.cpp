// GPUs on NVSwitches refuse all CUDA work, with error 802, until Fabric Manager has joined them up. From
// Hopper on each GPU says whether it has joined; before that, the service's process is all there is to see.
#include <algorithm>

#include <fmt/core.h>

#include "analysis/health/checks.hpp"

namespace gpuscope {
namespace {

Finding stopped_manager_finding(const Platform& platform, bool gpus_work) {
  return {.id = "fabric-manager",
          .status = gpus_work ? Status::warn : Status::fail,
          .summary = fmt::format(
              "Fabric Manager is not running on a machine with {} NVSwitches{}.", platform.nvswitches,
              gpus_work ? ". The GPUs joined the fabric earlier, but cannot join again after a reset"
                        : ", so CUDA cannot start"),
          .evidence = {{"nvswitches", static_cast<double>(platform.nvswitches)}},
          .step = Step::fix_setting,
          .action =
              "Start nvidia-fabricmanager, of exactly the driver's version. If it will not start, read "
              "/var/log/fabricmanager.log."};
}

}  // namespace

void check_fabric_manager(const HealthQuestion& question, Findings& findings) {
  const Capture& capture = question.capture;
  const Platform& platform = capture.platform;
  const auto& samples = capture.latest().gpus;
  if (samples.empty()) return;
  const auto has_joined = [](const GpuSample& sample) { return sample.readings["fabric_state"] == 3.0; };
  const auto has_state = [](const GpuSample& sample) { return sample.readings["fabric_state"].value() > 0; };
  const auto is_on_switch = [](const Gpu& gpu) { return std::ranges::count(gpu.nvlink_peers, "switch") > 0; };
  if (platform.fabric_manager_runs == false) {
    findings.push_back(stopped_manager_finding(platform, std::ranges::any_of(samples, has_joined)));
  } else if (platform.fabric_manager_runs == true) {
    findings.push_back(
        {.id = "fabric-manager",
         .status = Status::pass,
         .summary = fmt::format("Fabric Manager is running for {} NVSwitches.", platform.nvswitches),
         .evidence = {{"nvswitches", static_cast<double>(platform.nvswitches)}}});
  } else if (std::ranges::none_of(samples, has_state) &&
             (platform.nvswitches > 0 || std::ranges::any_of(capture.inventory.gpus, is_on_switch))) {
    findings.push_back({.id = "fabric-manager",
                        .summary = "Whether Fabric Manager runs on the host cannot be seen from here."});
  }
}

}  // namespace gpuscope
