// The fixed facts of an NVIDIA GPU.
#pragma once

#include <string>

#include "model/inventory.hpp"
#include "sources/nvidia/device.hpp"

namespace gpuscope::nvidia {

// Empty if the driver gave none.
std::string address_of(const nvml::PciInfo& pci);
// The vendor, and the PCI address and ids where the GPU has them.
Gpu read_pci_identity(Device& device);
void read_identity(Device& device, Gpu& gpu);
Software read_versions(const nvml::Library& library);

}  // namespace gpuscope::nvidia
