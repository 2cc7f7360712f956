// amdgpu's binary gpu_metrics table. Only figures whose place and unit are certain are taken from it.
#pragma once

#include <string_view>
#include <vector>

#include "model/metric.hpp"

namespace gpuscope {

struct GpuMetrics {
  // What a table of this version can hold; nothing for one that is unknown or cut short.
  std::vector<Metric> offered;
  Readings readings;
  bool from_apu = false;
};

GpuMetrics parse_gpu_metrics(std::string_view table, std::string_view pci_id);

}  // namespace gpuscope
