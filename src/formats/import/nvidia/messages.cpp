// What nvidia-smi prints, alone or beside its output, when the driver or a GPU does not answer.
#include <algorithm>

#include "base/text.hpp"
#include "formats/import/format.hpp"
#include "formats/import/smi/machine_log.hpp"
#include "model/pci_address.hpp"

namespace gpuscope {
namespace smi {
namespace {

constexpr std::string_view no_handle_message = "Unable to determine the device handle for GPU";
constexpr std::string_view inforom_message = "WARNING: infoROM is corrupted at gpu";
constexpr std::string_view no_devices_message = "No devices were found";
constexpr auto driver_messages =
    std::to_array<std::string_view>({"Failed to initialize NVML", "NVIDIA-SMI has failed because",
                                     "NVIDIA-SMI couldn't find libnvidia-ml", no_devices_message});
// These come from a healthy machine too, to a user or a job that was given no GPU.
constexpr auto access_messages = std::to_array<std::string_view>(
    {no_devices_message, "Insufficient Permissions", "sufficient permissions", "GPU access blocked"});

bool is_driver_message(std::string_view text) {
  return std::ranges::any_of(driver_messages, [&](auto start) { return text.starts_with(start); });
}

bool recognises_message(std::string_view line) {
  const std::string_view text = trim(line);
  return text.starts_with(no_handle_message) || text.starts_with(inforom_message) || is_driver_message(text);
}

// The GPU is " 0000:C2:00.0: ", "0000:C2:00.0: ", "6: 0000:C2:00.0: " or "6: ", by the driver's age.
std::optional<GpuRecord> gpu_without_handle(std::string_view text) {
  GpuRecord record;
  std::string_view rest = text.substr(no_handle_message.size());
  for (std::size_t end = rest.find(": "); end != std::string_view::npos; end = rest.find(": ")) {
    const std::string_view name = trim(rest.substr(0, end));
    if (!whole_number(name) && !parse_pci_address(name)) break;
    whole_number(name) ? set_index(record, name) : set_address(record, name);
    rest = rest.substr(end + 2);
  }
  if (!record.index && record.gpu.pci_address.empty()) return std::nullopt;
  // "Unknown Error" is what a GPU that has fallen off the bus gives.
  const bool needs_reset = contains(rest, "requires reset");
  const Reason reason = stated_reason(rest) == Reason::denied ? Reason::denied
                        : needs_reset                         ? Reason::failed
                                                              : Reason::lost;
  record.sample = unavailable_sample(reason, std::string(text));
  if (needs_reset) record.sample.readings["recovery_action"] = 1;
  return record;
}

Result<Imported> read_messages(Lines lines) {
  MachineLog log(Vendor::nvidia);
  std::vector<ToolResult> results;
  for (const std::string_view line : lines) {
    const std::string_view text = trim(line);
    if (text.starts_with(no_handle_message)) {
      auto record = gpu_without_handle(text);
      record ? log.add(std::move(*record)) : log.mark_cut();
    } else if (text.starts_with(inforom_message)) {
      GpuRecord record;
      if (text.size() >= inforom_message.size() + 13)
        set_address(record, text.substr(inforom_message.size()));
      record.sample.readings["inforom_corrupt"] = 1;
      record.gpu.pci_address.empty() ? log.mark_cut() : log.add(std::move(record));
    } else if (is_driver_message(text) && std::ranges::count(results, text, &ToolResult::detail) == 0) {
      const bool is_access =
          std::ranges::any_of(access_messages, [&](auto part) { return contains(text, part); });
      results.push_back({.tool = "nvidia-smi",
                         .test = "driver",
                         .status = is_access ? Status::not_tested : Status::fail,
                         .detail = std::string(text)});
    }
  }
  for (const ToolResult& result : results) log.inventory().notes.push_back("nvidia-smi: " + result.detail);
  auto imported = log.finish("nvidia-smi");
  if (imported) imported->capture.tool_results = std::move(results);
  return imported;
}

}  // namespace
}  // namespace smi

extern const ImportFormat nvidia_smi_message_format{"nvidia-smi's errors", smi::recognises_message,
                                                    smi::read_messages};

}  // namespace gpuscope
