// The GPU of an NVIDIA Jetson, through devfreq. It is for the releases of JetPack that have no NVML.
#pragma once

#include <memory>
#include <vector>

#include "sources/sysfs/reader.hpp"

namespace gpuscope {

// Named. It reads only the device tree.
std::vector<SysfsDevice> find_jetson_gpus(const os::Sysroot& root);
std::unique_ptr<DeviceReader> open_jetson(const os::Sysroot& root, const SysfsDevice& device);

}  // namespace gpuscope
