// Intel GPUs under the i915 and xe drivers.
#pragma once

#include <memory>

#include "sources/sysfs/reader.hpp"

namespace gpuscope {

bool is_intel_gpu(const Gpu& gpu);
void identify_intel(const os::Sysroot& root, Gpu& gpu);
std::unique_ptr<DeviceReader> open_intel(const os::Sysroot& root, const SysfsDevice& device);

}  // namespace gpuscope
