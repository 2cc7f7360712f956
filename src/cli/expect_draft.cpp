#include "cli/expect_draft.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "base/unicode.hpp"
#include "config/expectations.hpp"
#include "formats/json.hpp"

namespace gpuscope {
namespace {

struct DraftLine {
  std::string key;
  std::string value;  // empty where the capture does not settle it
  std::string_view example;
  std::string_view comment;
  std::string_view doubted_by;  // a warning whose id starts so makes the value no standard for others
};

// Empty unless every GPU has the same.
std::string common_reading(const Capture& capture, Metric metric) {
  std::optional<double> common;
  for (const GpuSample& sample : capture.latest().gpus) {
    const auto value = sample.readings[metric].value();
    if (!value || (common && common != value)) return "";
    common = value;
  }
  return common ? format_number(*common) : "";
}

std::string common_model(const std::vector<Gpu>& gpus) {
  const auto differs = [&](const Gpu& gpu) { return gpu.name.empty() || gpu.name != gpus.front().name; };
  if (gpus.empty() || std::ranges::any_of(gpus, differs)) return "";
  // nvidia-smi's table shortens a long name.
  return gpus.front().name.find("...") == std::string::npos ? dump_json(printable(gpus.front().name)) : "";
}

std::vector<DraftLine> draft_lines(const Capture& capture) {
  const Inventory& inventory = capture.inventory;
  const bool is_whole = std::ranges::none_of(capture.inputs, &Input::is_cut);
  const auto discrete = std::ranges::count(inventory.gpus, false, &Gpu::unified_memory);
  const auto listed =
      (discrete > 0 ? discrete : std::ssize(inventory.gpus)) + std::ssize(inventory.hidden_gpus);
  const std::string count = inventory.attached_gpus ? std::to_string(*inventory.attached_gpus)
                            : is_whole && inventory.lists_all_gpus && listed > 0 ? std::to_string(listed)
                                                                                 : "";
  // The fastest ports are the compute fabric. Slower ones serve storage and management.
  std::map<double, int> ports;
  for (const FabricPort& port : capture.platform.fabric_ports) {
    if (is_whole && port.is_active() && port.rate_gbit_per_second) ++ports[*port.rate_gbit_per_second];
  }
  const std::string ecc = common_reading(capture, "ecc_enabled");
  return {
      {"gpu_count", count, "8", "GPUs in the machine, hidden ones included.", "gpu-count"},
      {"model", common_model(inventory.gpus), R"("NVIDIA H100 80GB HBM3")",
       "The driver's name, or a model of the specs table.", "gpu-model"},
      {"pcie_generation", common_reading(capture, "pcie_generation_max"), "5",
       "What each GPU and its slot offer.", "pcie-speed"},
      {"pcie_width", common_reading(capture, "pcie_width"), "16", "Lanes in use on each GPU.", "pcie-width"},
      {"nvlink_links", common_reading(capture, "nvlink_links_active"), "18", "Active NVLinks on each GPU.",
       "nvlink"},
      {"power_limit_watts", common_reading(capture, "power_limit_watts"), "700",
       "The intended limit. Make sure that a lowered one is meant."},
      {"ecc",
       ecc.empty()  ? ""
       : ecc == "0" ? "false"
                    : "true",
       "true", "Whether ECC is on.", "ecc-mode"},
      {"fabric_ports", ports.empty() ? "" : std::to_string(ports.rbegin()->second), "8",
       "Active InfiniBand or RoCE ports.", "fabric-port"},
      {"fabric_gbit_per_second", ports.empty() ? "" : format_number(ports.rbegin()->first), "400",
       "The rate of each of them.", "fabric-port"},
      {"ignored_xids", "", "[13, 31]", "Xids that are not to count against the machine."}};
}

std::map<std::string, double> draft_floors(const Capture& capture, const Findings& findings) {
  constexpr double share_of_slowest = 0.9;
  std::map<std::string, double> floors;
  for (const Measurement& measurement : capture.measurements) {
    if (!measurement.unit.ends_with("/s")) continue;
    double& floor = floors.try_emplace(measurement.id, measurement.value).first->second;
    floor = std::min(floor, share_of_slowest * measurement.value);
  }
  for (const Finding& finding : findings) {
    if (finding.status > Status::pass) floors.erase(finding.id);
  }
  return floors;
}

std::ptrdiff_t count_troubles(const Findings& findings) {
  return std::ranges::count(findings, Status::warn, &Finding::status) +
         (verdict_of(findings) == Status::fail ? std::ssize(findings) : 0);
}

}  // namespace

std::string draft_expectations(const HealthQuestion& question) {
  const Capture& capture = question.capture;
  const Findings findings = judge_health(question);
  std::string text = fmt::format(
      "# For `gpuscope check --expect`. Drafted from {}: compare it with the order.\n"
      "# Whatever is left out is judged by the defaults.\nversion = {}\n",
      capture.simulated ? "a simulated machine" : "one machine", expectations_version);
  // Only the checks know what a line implies, so each is tried on them.
  const auto is_met = [&](const std::string& line) {
    const auto expected = parse_expectations(text + line, "");
    return expected &&
           count_troubles(judge_health({capture, *expected, question.since})) <= count_troubles(findings);
  };
  for (const DraftLine& line : draft_lines(capture)) {
    const bool is_doubted =
        !line.doubted_by.empty() && std::ranges::any_of(findings, [&](const Finding& finding) {
          return finding.status == Status::warn && finding.id.starts_with(line.doubted_by);
        });
    const std::string stated = fmt::format("{} = {}\n", line.key, line.value);
    const bool is_stated = !line.value.empty() && !is_doubted && is_met(stated);
    text += fmt::format("\n# {}\n{}", line.comment,
                        is_stated ? stated : fmt::format("# {} = {}\n", line.key, line.example));
  }
  text +=
      "\n# The least that a measurement may give, in its unit. Drafted at 90% of the slowest "
      "seen.\n[floors]\n";
  const auto floors = draft_floors(capture, findings);
  if (floors.empty()) text += "# all-reduce = 430\n";
  for (const auto& [id, floor] : floors) {
    if (const std::string line = fmt::format("{} = {}\n", id, format_number(floor)); is_met(line))
      text += line;
  }
  return text +
         "\n# A model that the specs table lacks, with any of the table's columns.\n# [[specs]]\n"
         "# model = \"Example 48GB\"\n# pci_ids = [\"10de:ffff\"]\n# memory_gb_per_second = 960\n";
}

}  // namespace gpuscope
