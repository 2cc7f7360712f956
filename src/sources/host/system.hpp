// The host's fixed facts.
#pragma once

#include "model/inventory.hpp"
#include "os/sysroot.hpp"

namespace gpuscope {

std::string read_hostname(const os::Sysroot& root);
System read_system(const os::Sysroot& root);

}  // namespace gpuscope
