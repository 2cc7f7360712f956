// Reads the running kernel's log.
#pragma once

#include "model/kernel_log.hpp"
#include "os/sysroot.hpp"

namespace gpuscope {

// From dev/kmsg, else from a var/log/kern.log of this boot. It never waits for a line.
KernelLog read_kernel_log(const os::Sysroot& root);

}  // namespace gpuscope
