// All that is known of one machine. Whatever judges or shows a machine is a pure function of this.
#pragma once

#include <string_view>
#include <vector>

#include "base/result.hpp"
#include "model/inventory.hpp"
#include "model/snapshot.hpp"

namespace gpuscope {

struct Capture {
  bool simulated = false;
  Inventory inventory;
  std::vector<Snapshot> snapshots;  // oldest first; at least one

  const Snapshot& latest() const { return snapshots.back(); }
};

// Keeps the GPUs that the list names by index, UUID or PCI address. They keep their indices.
Result<> select_gpus(Capture& capture, std::string_view list);

}  // namespace gpuscope
