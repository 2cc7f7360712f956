// Joins what several tools, files and moments say of one machine.
#pragma once

#include <vector>

#include "base/result.hpp"
#include "model/capture.hpp"

namespace gpuscope {

// GPUs are matched by UUID, then PCI address, then index. The result has at least one snapshot, and its
// latest holds the last reading of every part. Parts of clearly different machines are bad input.
// Only one part may have a kernel log: merge_imports() joins several.
Result<Capture> merge_captures(std::vector<Capture> parts);

// Refuses a series that would not fit in memory.
Result<> check_sample_count(std::size_t snapshots, std::size_t gpus);

}  // namespace gpuscope
