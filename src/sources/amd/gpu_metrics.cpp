#include "sources/amd/gpu_metrics.hpp"

#include <algorithm>
#include <array>

#include "base/bytes.hpp"

namespace gpuscope {
namespace {

// Byte offsets, from the kernel's kgd_pp_interface.h; 0 where the table has no such field.
struct MetricsLayout {
  unsigned format, first_content, last_content;
  std::size_t edge = 0, hotspot = 0, memory = 0, busy = 0, memory_busy = 0, power = 0, energy = 0;
  double steps_per_degree = 1;
};

// An APU's activity and power come in units that differ between models under one version number.
constexpr auto metrics_layouts = std::to_array<MetricsLayout>({
    {1, 0, 0, 16, 18, 20, 28, 30, 34},
    {1, 1, 3, 4, 6, 8, 16, 18, 22, 24},
    {1, 4, 4, 0, 4, 6, 12, 14, 10, 24},
    {1, 5, 5, 0, 4, 6, 12, 14, 10, 88},
    {1, 6, 6, 0, 4, 6, 12, 14, 10, 16},
    {1, 7, 8, 0, 4, 6, 12, 14, 10, 24},
    {.format = 2, .first_content = 1, .last_content = 4, .edge = 4, .steps_per_degree = 100},
    {.format = 3, .first_content = 0, .last_content = 0, .edge = 4, .steps_per_degree = 100},
});

// Before version 1.4 only the MI200s count energy in 64 bits and a known unit. The others' counters wrap.
constexpr auto mi200_ids =
    std::to_array<std::string_view>({"1002:7408", "1002:740c", "1002:740f", "1002:7410"});
constexpr double energy_steps_per_joule = 65536;

// The driver fills the table with ones before it writes what it knows.
Reading metrics_field(std::string_view table, std::size_t offset, std::size_t width) {
  const auto value = offset == 0 ? std::nullopt : little_endian(table, offset, width);
  if (!value || *value == ~std::uint64_t{0} >> (64 - 8 * width)) return Reason::unsupported;
  return static_cast<double>(*value);
}

}  // namespace

GpuMetrics parse_gpu_metrics(std::string_view table, std::string_view pci_id) {
  constexpr std::size_t smallest_table_bytes = 80;
  const std::uint64_t size = little_endian(table, 0, 2).value_or(0);
  if (size < smallest_table_bytes || size > table.size()) return {};
  table = table.substr(0, size);
  const std::uint64_t format = *little_endian(table, 2, 1);
  const std::uint64_t content = *little_endian(table, 3, 1);
  GpuMetrics metrics{.from_apu = format == 2 || format == 3};
  const auto layout = std::ranges::find_if(metrics_layouts, [&](const MetricsLayout& known) {
    return known.format == format && known.first_content <= content && content <= known.last_content;
  });
  if (layout == metrics_layouts.end()) return metrics;

  const auto take = [&](Metric metric, std::size_t offset, std::size_t width, double steps,
                        bool may_be_zero) {
    if (offset == 0) return;
    const Reading value = metrics_field(table, offset, width).over(steps);
    metrics.offered.push_back(metric);
    if (may_be_zero || value != 0.0) metrics.readings[metric] = value;
  };
  take("hotspot_temperature_celsius", layout->hotspot, 2, layout->steps_per_degree, false);
  take("memory_temperature_celsius", layout->memory, 2, layout->steps_per_degree, false);
  take("temperature_celsius", layout->edge == 0 ? layout->hotspot : layout->edge, 2, layout->steps_per_degree,
       false);
  take("busy_percent", layout->busy, 2, 1, true);
  take("memory_busy_percent", layout->memory_busy, 2, 1, true);
  take("power_watts", layout->power, 2, 1, false);
  if (content >= 4 || std::ranges::find(mi200_ids, pci_id) != mi200_ids.end()) {
    take("energy_joules", layout->energy, 8, energy_steps_per_joule, false);
  }
  for (const Metric share : {Metric("busy_percent"), Metric("memory_busy_percent")}) {
    if (metrics.readings[share].value() > 100) metrics.readings[share] = Reason::unsupported;
  }
  return metrics;
}

}  // namespace gpuscope
