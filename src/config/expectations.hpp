// The file of `--expect`.
#pragma once

#include <span>
#include <string>

#include "base/result.hpp"
#include "model/expectations.hpp"

namespace gpuscope {

inline constexpr int expectations_version = 1;

// A floor may be for any measurement that gpuscope knows, or for one of `measured_ids`.
Result<Expectations> parse_expectations(std::string bytes, const std::string& origin,
                                        std::span<const std::string> measured_ids = {});

}  // namespace gpuscope
