// Finds the entry that a driver made for a PCI device under /sys/class.
#pragma once

#include <string>
#include <string_view>

#include "os/sysroot.hpp"

namespace gpuscope {

// Such as ".../apex/apex_0" for the class "apex"; empty if there is none. Its last part names the /dev node.
std::string find_class_device(const os::Sysroot& root, std::string_view class_name,
                              std::string_view pci_address);

}  // namespace gpuscope
