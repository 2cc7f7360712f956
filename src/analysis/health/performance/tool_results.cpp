// Other tools' own verdicts, with a next step for each that is not a pass.
#include <algorithm>
#include <array>
#include <map>
#include <tuple>

#include <fmt/core.h>

#include "analysis/health/checks.hpp"
#include "analysis/health/performance/standards.hpp"
#include "base/text.hpp"

namespace gpuscope {
namespace {

struct ToolAdvice {
  std::string_view tool;   // empty for any
  std::string_view words;  // in the lower-case test or detail; alternatives are split by '|'
  Step step;
  bool needs_host;
  std::string_view action;
};

// The first that fits is given.
constexpr auto tool_advice = std::to_array<ToolAdvice>({
    {"", "version mismatch|driver mismatch|forward compat", Step::reboot, true,
     "The driver's library and kernel module differ. Reboot, and if that does not help, reinstall the "
     "driver."},
    {"", "driver version is insufficient|unsupported toolchain|kernel image|load module", Step::fix_setting,
     false,
     "Rebuild the tool for this GPU and this driver's CUDA version, or update the driver, and run it again."},
    {"", "not yet initialized|system_not_ready|fabric manager", Step::fix_setting, true,
     "Start a Fabric Manager of the driver's own version, and run the tool again."},
    {"", "is lost|fallen off|device handle", Step::reboot, true,
     "Look for Xid 79 in the kernel log and power-cycle the machine. If the GPU is lost again, reseat it."},
    {"", "permission", Step::fix_setting, false, "Give this user or container access to /dev/nvidia*."},
    {"nvidia-smi", "", Step::fix_setting, true,
     "Load the driver (modprobe nvidia), or reinstall it for this kernel. The kernel log says why it "
     "failed."},
    {"dcgmi diag", "persistence", Step::fix_setting, true,
     "Turn persistence mode on (nvidia-smi -pm 1) and run the diagnostic again. This is no hardware fault."},
    {"dcgmi diag", "environment|denylist|blacklist|library|graphics processes", Step::fix_setting, false,
     "Correct the software setting that the test names, and run the diagnostic again."},
    {"dcgmi diag", "retire|remap|ecc", Step::reset, true,
     "Reset the GPU and run the diagnostic again. If it fails again, return the card."},
    {"dcgmi diag", "pcie", Step::reseat, true,
     "Check the PCIe link's speed, width and replays under load, and reseat the card."},
    {"dcgmi diag", "", Step::inspect, true,
     "Run that test alone on the idle GPU with -v. If it fails again, check cooling and power, and send the "
     "output to the vendor."},
    {"gpu-burn", "wrong results", Step::return_card, true,
     "Take the GPU out of service. Repeat the burn at default clocks; if it errs again, return the card."},
    {"gpu-burn", "", Step::reset, true,
     "Look for an Xid in the kernel log, reset the GPU or reboot, and repeat the burn."},
    {"nccl-tests", "wrong", Step::inspect, true,
     "Data is corrupted between GPUs. Check that ACS and the IOMMU allow peer access, then repeat the run on "
     "halves of the GPUs to find the bad one."},
    {"nccl-tests", "", Step::inspect, false,
     "Repeat the run with NCCL_DEBUG=INFO, look for an Xid in the kernel log, and halve the GPUs or nodes "
     "until "
     "the bad one is found."},
    {"perftest", "", Step::inspect, true,
     "Check the ports' state and error counters at both ends; for GPU memory, check that GPUDirect RDMA is "
     "on."},
    {"", "", Step::inspect, false,
     "Look for an Xid in the kernel log, and run the tool again on an idle GPU."},
});

const ToolAdvice& advice_for(const ToolResult& result) {
  const std::string text = lowercase(result.test + " " + result.detail);
  return *std::ranges::find_if(tool_advice, [&](const ToolAdvice& advice) {
    return (advice.tool.empty() || advice.tool == result.tool) &&
           std::ranges::any_of(split(advice.words, '|'),
                               [&](std::string_view word) { return contains(text, word); });
  });
}

std::string tool_finding_id(const ToolResult& result) {
  std::string id = result.test == "driver" ? result.test : lowercase(result.tool);
  std::ranges::replace(id, ' ', '-');
  return id;
}

std::string test_and_detail(const ToolResult& result) {
  std::string_view detail = result.detail;
  if (detail.ends_with('.')) detail.remove_suffix(1);
  return detail.empty() ? result.test : fmt::format("{}: {}", result.test, detail);
}

Finding tool_trouble(const ToolResult& result) {
  const ToolAdvice& advice = advice_for(result);
  Finding finding{.id = tool_finding_id(result),
                  .status = result.status,
                  .gpu = result.gpu,
                  .summary = fmt::format("{} {} {}.", result.tool,
                                         result.status == Status::fail ? "failed in" : "warned in",
                                         test_and_detail(result)),
                  .evidence = {{"tool", result.tool}, {"test", result.test}},
                  .step = advice.step,
                  .action = std::string(advice.action),
                  .needs_host = advice.needs_host};
  if (!result.detail.empty()) finding.evidence.push_back({"detail", result.detail});
  return finding;
}

// All that one tool passed, or all that it left untested, on one GPU.
Finding tool_summary(const std::vector<const ToolResult*>& results) {
  std::vector<std::string> parts;
  parts.reserve(results.size());
  for (const ToolResult* result : results) {
    const std::string part = test_and_detail(*result);
    if (parts.empty() || parts.back() != part) parts.push_back(part);
  }
  const ToolResult& first = *results.front();
  const bool has_passed = first.status == Status::pass;
  return {.id = tool_finding_id(first),
          .status = first.status,
          .gpu = first.gpu,
          .summary = fmt::format("{} {} {}.", first.tool, has_passed ? "passed" : "gave no verdict on",
                                 join(parts, "; ")),
          .evidence = {{"tool", first.tool}, {"tests", static_cast<double>(results.size())}},
          .action = has_passed ? "" : "If these matter, remove the cause and run the tool again."};
}

}  // namespace

void check_tool_results(const HealthQuestion& question, Findings& findings) {
  std::map<std::tuple<std::string_view, Status, std::optional<int>>, std::vector<const ToolResult*>> quiet;
  for (const ToolResult& result : question.capture.tool_results) {
    if (result.gpu && gpu_with_index(question.capture, result.gpu) == nullptr) continue;
    if (result.status > Status::pass) {
      findings.push_back(tool_trouble(result));
    } else {
      quiet[{result.tool, result.status, result.gpu}].push_back(&result);
    }
  }
  for (const auto& [key, results] : quiet) findings.push_back(tool_summary(results));
}

}  // namespace gpuscope
