#include "formats/import/amd/fields.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "base/text.hpp"

namespace gpuscope::smi {
namespace {

// "(300Mhz)", "0 (300Mhz)" or "0: (300Mhz)".
Reading bracketed_clock(std::string_view text) {
  const std::size_t open = text.find('(');
  if (open == std::string_view::npos) return text.ends_with("hz") ? plain(text) : Reason::unsupported;
  return text.ends_with(')') ? plain(text.substr(open + 1, text.size() - open - 2)) : Reason::unsupported;
}

// "32 GT/s", or "1 (16.0GT/s x16)".
Reading link_generation(std::string_view text) {
  constexpr auto gigatransfers = std::to_array<double>({2.5, 5, 8, 16, 32, 64});
  text.remove_prefix(text.find('(') + 1);
  const Reading speed = plain(text.substr(0, text.find("GT/s")));
  const auto* const known = std::ranges::find(gigatransfers, speed.value().value_or(0));
  if (known == gigatransfers.end()) return Reason::unsupported;
  return static_cast<double>(known - gigatransfers.begin() + 1);
}

Reading link_width(std::string_view text) {
  const std::size_t mark = text.rfind('x');
  if (mark == std::string_view::npos || !text.ends_with(')')) return Reason::unsupported;
  return positive(text.substr(mark + 1, text.find_first_of(" )", mark) - mark - 1));
}

Reading millivolts(std::string_view text) {
  return plain(text.substr(0, text.find("mV"))).over(1000);
}

Reading microjoules(std::string_view text) {
  return positive(text).over(1e6);
}

// "0.3/192.0 GB" and "144/1000 W": the unit is that of both sides.
template <bool IsSecond>
Reading side_of_pair(std::string_view text) {
  const std::size_t slash = text.starts_with("N/A/") ? 3 : text.find('/');
  if (slash == std::string_view::npos) return IsSecond ? Reason::unsupported : plain(text);
  if (IsSecond) return positive(text.substr(slash + 1));
  return quantity(text.substr(0, slash),
                  plain("1" + std::string(text.substr(text.rfind(' ') + 1))).value().value_or(1));
}

void set_amd_id(GpuRecord& record, std::string_view text) {
  const auto device = text.starts_with("0x") ? parse_hex(text) : std::nullopt;
  if (device && *device <= 0xFFFF) record.gpu.pci_id = fmt::format("1002:{:04x}", *device);
}

// Where rocm-smi cannot look a name up, it prints a number.
void set_amd_name(GpuRecord& record, std::string_view text) {
  if (!text.starts_with("0x")) record.gpu.name = text;
}

// Hygon's tool is a fork of rocm-smi, for devices whose ids are not AMD's.
void check_card_vendor(GpuRecord& record, std::string_view text) {
  if (!contains(text, "AMD") && !contains(text, "Advanced Micro") && text != "0x1002")
    record.gpu.pci_id.clear();
}

// Some versions print the target's last two parts in decimal: gfx9010 for gfx90a, gfx11001 for gfx1101.
void set_graphics_target(GpuRecord& record, std::string_view text) {
  std::string& target = record.gpu.compute_capability = text;
  if (target == "gfx9010") target = "gfx90a";
  if (target.size() == 8 && target[5] == '0' && target[6] == '0') target.erase(5, 1);
}

void set_numa_node(GpuRecord& record, std::string_view text) {
  record.gpu.numa_node = whole_number(text);
}

// Of several rows for one metric, the lowest that has a value decides.
// clang-format off
constexpr auto amd_fields = std::to_array<Field>({
  other_field(set_time, {"timestamp", "timestamp", ""}),
  other_field(set_address, {"bdf", "bdf|gpu_bdf", "PCI Bus"}),
  other_field(set_amd_name, {"board/product_name", "product_name", "Device Name"}),
  other_field(set_amd_name, {"market_name", "market_name", "Card Series"}),
  other_field(set_amd_id, {"asic/device_id", "device_id", "Device ID|GPU ID"}),
  other_field(check_card_vendor, {"", "", "Card Vendor"}),
  text_field(&Gpu::uuid, {"uuid", "uuid|gpu_uuid", ""}),
  text_field(&Gpu::serial, {"asic_serial", "asic_serial", "Unique ID"}),
  text_field(&Gpu::serial, {"product_serial", "product_serial", "Serial Number"}),
  text_field(&Gpu::firmware, {"vbios/part_number|ifwi/part_number", "part_number", "VBIOS version"}),
  other_field(set_graphics_target, {"target_graphics_version", "target_graphics_version", "GFX Version"}),
  other_field(set_numa_node, {"numa/node", "", "(Topology) Numa Node"}),

  metric_field("busy_percent", {"gfx_activity|gfx_usage", "gfx_activity|gfx_usage|gfx|gfx%|gfx_util",
                                "GPU use (%)|DCU use (%)|HCU use (%)"}),
  metric_field("memory_busy_percent", {"umc_activity|umc_usage", "umc_activity|mem|mem%|mem_util",
                                       "GPU Memory Read/Write Activity (%)"}),
  metric_field("encoder_busy_percent", {"", "encoder|enc%|enc_util", ""}),
  metric_field("decoder_busy_percent", {"", "decoder|dec%|dec_util", ""}),
  metric_field("memory_total_bytes", {"vram/size|vram_size_mb", "vram_size_mb", ""}, mebibytes),
  metric_field("memory_total_bytes", {"", "vram_usage", ""}, side_of_pair<true>),
  metric_field("memory_total_bytes", {"total_vram", "total_vram|vram_total", "VRAM Total Memory (MiB)"}, mebibytes),
  metric_field("memory_total_bytes", {"", "", "VRAM Total Memory (B)"}),
  metric_field("memory_used_bytes", {"", "vram_usage", ""}, side_of_pair<false>),
  metric_field("memory_used_bytes", {"used_vram", "used_vram|vram_used", "VRAM Total Used Memory (MiB)"}, mebibytes),
  metric_field("memory_used_bytes", {"", "", "VRAM Total Used Memory (B)"}),
  metric_field("memory_free_bytes", {"free_vram", "free_vram|vram_free", ""}, mebibytes),
  metric_field("shared_memory_total_bytes", {"total_gtt", "total_gtt", ""}, mebibytes),
  metric_field("shared_memory_total_bytes", {"", "", "GTT Total Memory (B)"}),
  metric_field("shared_memory_used_bytes", {"used_gtt", "used_gtt", ""}, mebibytes),
  metric_field("shared_memory_used_bytes", {"", "", "GTT Total Used Memory (B)"}),

  metric_field("temperature_celsius", {"temperature/edge", "edge", "Temperature (Sensor edge) (C)"}, positive),
  metric_field("hotspot_temperature_celsius", {"temperature/hotspot", "hotspot|hotspot_temperature|gpu_t|gpu_temp",
                                               "Temperature (Sensor junction) (C)"}, positive),
  metric_field("memory_temperature_celsius", {"temperature/mem", "memory_temperature|mem_t|mem_temp",
               "Temperature (Sensor memory) (C)|Temperature (Sensor mem) (C)"}, positive),
  metric_field("temperature_limit_celsius", {"slowdown_edge_temperature", "slowdown_edge_temperature", ""}, positive),
  metric_field("temperature_shutdown_celsius", {"shutdown_edge_temperature", "shutdown_edge_temperature", ""},
               positive),
  metric_field("hotspot_temperature_limit_celsius",
               {"slowdown_hotspot_temperature", "slowdown_hotspot_temperature", ""}, positive),
  metric_field("memory_temperature_limit_celsius", {"slowdown_vram_temperature|slowdown_mem_temperature",
                                                    "slowdown_vram_temperature|slowdown_mem_temperature", ""}, positive),

  metric_field("power_watts", {"power/socket_power|current_socket_power", "socket_power|power|power_usage",
                               "Current Socket Graphics Package Power (W)"}, side_of_pair<false>),
  metric_field("power_watts", {"average_socket_power", "average_socket_power", "Average Graphics Package Power (W)"}),
  metric_field("power_limit_watts", {"", "power_usage", ""}, side_of_pair<true>),
  metric_field("power_limit_watts", {"limit/socket_power|ppt0/socket_power_limit|limit/socket_power_limit",
               "socket_power_limit|ppt0_socket_power_limit|pwr_cap", "Max Graphics Package Power (W)"}, positive),
  metric_field("energy_joules", {"total_energy_consumption", "total_energy_consumption", ""}, positive),
  metric_field("energy_joules", {"", "", "Accumulated Energy (uJ)"}, microjoules),
  metric_field("voltage_volts", {"gfx_voltage", "gfx_voltage", "Voltage (mV)"}, millivolts),

  metric_field("core_clock_mhz", {"gfx_0/clk", "gfx_0_clk|gfx_clk|gfx_clock", ""}),
  metric_field("core_clock_mhz", {"", "", "sclk clock level"}, bracketed_clock),
  metric_field("core_clock_mhz", {"", "", "sclk clock speed"}, bracketed_clock),
  metric_field("core_clock_max_mhz", {"gfx_0/max_clk", "gfx_0_max_clk", ""}, positive),
  metric_field("memory_clock_mhz", {"mem_0/clk", "mem_0_clk|mem_clk|mem_clock", ""}),
  metric_field("memory_clock_mhz", {"", "", "mclk clock level"}, bracketed_clock),
  metric_field("memory_clock_mhz", {"", "", "mclk clock speed"}, bracketed_clock),
  metric_field("memory_clock_max_mhz", {"mem_0/max_clk", "mem_0_max_clk", ""}, positive),
  metric_field("fan_percent", {"fan/usage", "fan", "Fan speed (%)"}),
  metric_field("fan_rpm", {"fan/rpm", "rpm", "Fan RPM"}),

  // amd-smi's highest speed is the card's own, whatever its slot offers, so it is not pcie_generation_max.
  metric_field("pcie_generation", {"pcie/speed|pcie/current_speed", "", "pcie clock level"}, link_generation),
  metric_field("pcie_width", {"pcie/width|pcie/current_lanes", "width", ""}, positive),
  metric_field("pcie_width", {"", "", "pcie clock level"}, link_width),
  metric_field("pcie_width_max", {"max_pcie_width|max_pcie_lanes", "max_pcie_width", ""}, positive),
  metric_field("pcie_replays", {"pcie/replay_count", "replay_count|pcie_replay", "PCIe Replay Count"}),
  metric_field("ecc_corrected_errors", {"total_correctable_count|ecc/total_correctable",
                                        "total_correctable_count|single_bit_ecc|single_ecc", ""}),
  metric_field("ecc_uncorrected_errors", {"total_uncorrectable_count|ecc/total_uncorrectable",
                                          "total_uncorrectable_count|double_bit_ecc|double_ecc|uec", ""}),
});
// clang-format on

void derive_amd(Readings& readings) {
  // The MI300 and later have no edge sensor.
  if (!readings["temperature_celsius"] && readings["hotspot_temperature_celsius"]) {
    readings["temperature_celsius"] = readings["hotspot_temperature_celsius"];
    readings["temperature_limit_celsius"] = readings["hotspot_temperature_limit_celsius"];
  }
  const Reading total = readings["memory_total_bytes"];
  const Reading used = readings["memory_used_bytes"];
  if (total && used && !readings["memory_free_bytes"]) readings["memory_free_bytes"] = *total - *used;
}

}  // namespace

const Vocabulary& amd_vocabulary(AmdLayout layout) {
  static const std::array vocabularies{Vocabulary(amd_fields, 0), Vocabulary(amd_fields, 1),
                                       Vocabulary(amd_fields, 2)};
  return vocabularies.at(static_cast<std::size_t>(layout));
}

void AmdRun::set(int index, FieldRows rows, std::string_view text) {
  if (!rows.empty()) gpus_.try_emplace(index, amd_vocabulary(AmdLayout::tree)).first->second.set(rows, text);
}

void AmdRun::end(MachineLog& log) {
  for (const auto& [index, values] : gpus_) {
    GpuRecord record{.index = index};
    values.decode(record);
    derive_amd(record.sample.readings);
    log.add(std::move(record));
  }
  gpus_.clear();
}

void set_version(std::string& version, std::string_view text) {
  text = trim(text);
  if (!text.empty() && is_digit(text.front())) version = text.substr(0, text.find(' '));
}

Result<Imported> finish_amd(MachineLog& log, std::string_view tool) {
  log.inventory().lists_all_gpus = log.inventory().gpus.size() > 1 && log.is_numbered_throughout();
  return log.finish(tool);
}

}  // namespace gpuscope::smi
