// The versions of installed GPU software, from file names and version files. Nothing is loaded or run.
#pragma once

#include "model/inventory.hpp"
#include "os/sysroot.hpp"

namespace gpuscope {

// Fills what the drivers did not report themselves.
void add_installed_software(const os::Sysroot& root, Software& software);

}  // namespace gpuscope
