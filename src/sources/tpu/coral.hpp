// Coral Edge TPUs. The PCIe kind has a temperature, a status and an owner; the USB kind can only be listed.
#pragma once

#include <memory>
#include <vector>

#include "sources/sysfs/reader.hpp"

namespace gpuscope {

bool is_pci_coral(const Gpu& gpu);
void identify_pci_coral(const os::Sysroot& root, Gpu& gpu);
std::unique_ptr<DeviceReader> open_pci_coral(const os::Sysroot& root, const SysfsDevice& device);

// Named. It reads only what the kernel has cached.
std::vector<SysfsDevice> find_usb_corals(const os::Sysroot& root);
std::unique_ptr<DeviceReader> open_usb_coral(const os::Sysroot& root, const SysfsDevice& device);

}  // namespace gpuscope
