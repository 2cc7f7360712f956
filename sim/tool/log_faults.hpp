// The node's kernel log, and the faults that show in it.
#pragma once

#include <span>
#include <string>

#include "tool/faults.hpp"

namespace gpuscope::sim {

std::span<const Fault> log_faults();
// As /dev/kmsg gives it, for a node that has been up for ten days.
std::string kmsg_of(const Description& description);

}  // namespace gpuscope::sim
