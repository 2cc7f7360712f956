// Reads what lies around the GPUs, without root.
#pragma once

#include "model/capture.hpp"
#include "os/sysroot.hpp"

namespace gpuscope {

// The capture says where the GPUs are, and which of them must not be touched.
Platform read_platform(const os::Sysroot& root, const Capture& capture);

}  // namespace gpuscope
