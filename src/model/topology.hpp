// How two GPUs are connected.
#pragma once

#include <string>

#include "model/inventory.hpp"

namespace gpuscope {

// In the words of `nvidia-smi topo`: X (itself), NV<links>, PIX (one PCIe switch), PXB (several), PHB (a
// host bridge), NODE (one NUMA node) or SYS (across NUMA nodes). Empty where unknown.
std::string connection(const Gpu& from, const Gpu& to);

}  // namespace gpuscope
