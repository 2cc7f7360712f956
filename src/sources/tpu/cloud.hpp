// Google's Cloud TPUs: the model, its memory and the process that owns it. Nothing here touches the device.
#pragma once

#include <memory>

#include "sources/sysfs/reader.hpp"

namespace gpuscope {

bool is_cloud_tpu(const Gpu& gpu);
void identify_cloud_tpu(const os::Sysroot& root, Gpu& gpu);
std::unique_ptr<DeviceReader> open_cloud_tpu(const os::Sysroot& root, const SysfsDevice& device);

}  // namespace gpuscope
