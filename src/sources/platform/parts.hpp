// The parts of read_platform.
#pragma once

#include "sources/platform/platform.hpp"

namespace gpuscope {

// Of the GPUs, and of the adapters that have a port up.
std::vector<PciPath> read_pci_paths(const os::Sysroot& root, const Capture& capture,
                                    const std::vector<FabricPort>& ports);
std::vector<FabricPort> read_fabric_ports(const os::Sysroot& root);
HostSettings read_host_settings(const os::Sysroot& root);

}  // namespace gpuscope
