// The file that `check --write-expect` drafts.
#pragma once

#include <string>

#include "analysis/health/health.hpp"

namespace gpuscope {

// Commented TOML that states what the capture's GPUs have in common, and that the capture itself meets.
std::string draft_expectations(const HealthQuestion& question);

}  // namespace gpuscope
