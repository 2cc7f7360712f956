// Tells which GPUs in two tools' outputs are the same GPU.
#pragma once

#include <optional>
#include <vector>

#include "base/result.hpp"
#include "model/inventory.hpp"

namespace gpuscope {

// Whether it has every GPU of its machine: it is not cut, filtered or a benchmark's choice.
bool is_whole_list(const Inventory& inventory);

// For each GPU of `other`, its position in `known`, if it is there. No position is given twice. The error
// says what shows that the two are different machines.
Result<std::vector<std::optional<std::size_t>>> match_gpus(const Inventory& known, const Inventory& other);

}  // namespace gpuscope
