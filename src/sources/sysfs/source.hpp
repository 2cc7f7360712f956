// The source for every accelerator that is read through sysfs: AMD, Intel, Cloud TPU, Coral and Jetson.
#pragma once

#include <memory>
#include <vector>

#include "model/inventory.hpp"
#include "os/sysroot.hpp"
#include "sources/source.hpp"

namespace gpuscope {

// Decided from the PCI ids and the driver's name; it reads nothing.
bool read_through_sysfs(const Gpu& gpu);

// Whether there is a Jetson GPU or a USB Coral. It wakes no device.
bool has_platform_accelerators(const os::Sysroot& root);

// `gpus` are those of scan_pci() that are read through sysfs. Reports list them in the same order, followed
// by the platform's accelerators.
std::unique_ptr<Source> make_sysfs_source(const os::Sysroot& root, std::vector<Gpu> gpus);

}  // namespace gpuscope
