// The MIG instances of a GPU.
#pragma once

#include <optional>

#include "model/snapshot.hpp"
#include "sources/nvidia/device.hpp"

namespace gpuscope::nvidia {

// How many places for instances the GPU has; 0 while MIG is off.
unsigned read_mig_slots(Device& device, Reading& enabled);
// Refreshes the instance in one place. Its fixed facts are read only when it is a new one.
void read_mig_instance(Device& device, unsigned slot, std::optional<MigInstance>& instance);

}  // namespace gpuscope::nvidia
