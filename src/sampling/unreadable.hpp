// Words for the user about GPUs that no source can read, and about finding none.
#pragma once

#include <string>

#include "model/snapshot.hpp"
#include "sources/pci/scan.hpp"

namespace gpuscope {

GpuSample unreadable_sample(const Gpu& gpu);
std::string why_no_gpu(const PciScan& scan, const std::string& nvml_problem);

}  // namespace gpuscope
