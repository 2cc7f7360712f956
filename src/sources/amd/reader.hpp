// AMD GPUs under the amdgpu and radeon drivers.
#pragma once

#include <memory>

#include "sources/sysfs/reader.hpp"

namespace gpuscope {

bool is_amd_gpu(const Gpu& gpu);
std::unique_ptr<DeviceReader> open_amd(const os::Sysroot& root, const SysfsDevice& device);

}  // namespace gpuscope
