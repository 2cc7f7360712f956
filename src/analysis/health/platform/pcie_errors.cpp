// The kernel's AER counters, on a device and on every bridge above it.
#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "analysis/health/checks.hpp"
#include "analysis/health/platform/paths.hpp"

namespace gpuscope {
namespace {

// Link training at boot and at each reset leaves some corrected errors behind on a sound link.
double corrected_errors_allowed(const Platform& platform) {
  constexpr double at_least = 1000;
  constexpr double seconds_per_error = 60;
  return std::max(at_least, platform.uptime_seconds.value().value_or(0) / seconds_per_error);
}

struct AerRule {
  Reading PciHop::* count;
  std::string_view kind;
  Status status;
  std::string_view action;
};

constexpr auto aer_rules = std::to_array<AerRule>({
    {&PciHop::fatal_errors, "fatal", Status::fail,
     "Drain the node and reseat the card, riser or cable at that address. The kernel log has the time."},
    {&PciHop::nonfatal_errors, "uncorrected", Status::warn,
     "Check again under load. If the count grows, reseat the card, riser or cable at that address."},
    {&PciHop::corrected_errors, "corrected", Status::warn,
     "Check again under load. If the count grows, reseat the card, riser or cable, or turn ASPM off."},
});

std::optional<Finding> judge_aer_counts(const Platform& platform, const DevicePath& device) {
  for (const AerRule& rule : aer_rules) {
    const double allowed = rule.count == &PciHop::corrected_errors ? corrected_errors_allowed(platform) : 0;
    for (const PciHop& hop : device.path->hops) {
      const double count = (hop.*rule.count).value().value_or(0);
      if (count <= allowed) continue;
      return Finding{.id = "pcie-aer",
                     .status = rule.status,
                     .gpu = device.gpu_index(),
                     .summary = fmt::format(
                         "{}{} has counted {:.0f} {} PCIe error{} since boot.", device.summary_start(),
                         hop.address == device.path->address ? "It" : "The bridge above it at " + hop.address,
                         count, rule.kind, count == 1 ? "" : "s"),
                     .evidence = {{"address", hop.address},
                                  {std::string(rule.kind) + "_errors", count},
                                  {"allowed", allowed}},
                     .step = Step::reseat,
                     .action = std::string(rule.action),
                     .needs_host = true};
    }
  }
  return std::nullopt;
}

}  // namespace

void check_pcie_aer(const HealthQuestion& question, Findings& findings) {
  const Capture& capture = question.capture;
  // Where the firmware or a hypervisor handles errors, the counters stay at 0 whatever happens.
  const bool is_guest = has_emulated_bridges(capture);
  bool has_gap = false;
  for (const DevicePath& device : device_paths(capture)) {
    if (auto finding = judge_aer_counts(capture.platform, device)) {
      findings.push_back(std::move(*finding));
      continue;
    }
    if (device.gpu == nullptr || device.gpu->unified_memory) continue;
    double corrected = 0;
    bool is_counted = false;
    for (const PciHop& hop : device.path->hops) {
      is_counted = is_counted || (hop.fatal_errors && hop.nonfatal_errors && hop.corrected_errors);
      corrected += hop.corrected_errors.value().value_or(0);
    }
    has_gap = has_gap || !is_counted || is_guest;
    if (!is_counted || is_guest) continue;
    findings.push_back(
        {.id = "pcie-aer",
         .status = Status::pass,
         .gpu = device.gpu_index(),
         .summary = fmt::format(
             "The kernel has counted no uncorrected PCIe error on its path, and {:.0f} corrected.",
             corrected),
         .evidence = {{"corrected_errors", corrected}}});
  }
  if (!has_gap) return;
  findings.push_back({.id = "pcie-aer",
                      .summary = is_guest ? "PCIe errors are reported to the host, not to a virtual machine."
                                          : "The kernel keeps no AER counters for a GPU's path."});
}

}  // namespace gpuscope
