// In a VM or a container, some steps are the provider's to take.
#pragma once

#include "analysis/health/health.hpp"

namespace gpuscope {

// Turns each action that cannot be taken from here into what to tell the provider.
void address_provider(const Capture& capture, Findings& findings);

}  // namespace gpuscope
