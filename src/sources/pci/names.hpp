// Names for PCI devices whose driver gives none.
#pragma once

#include <string>

#include "model/inventory.hpp"
#include "os/sysroot.hpp"

namespace gpuscope {

// From the system's pci.ids, else from the specs table, else the ids themselves.
std::string pci_name(const os::Sysroot& root, const Gpu& gpu);

}  // namespace gpuscope
