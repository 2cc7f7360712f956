// Findings and measurements as the JSON of `check`, and back.
#pragma once

#include <span>
#include <vector>

#include "formats/json.hpp"
#include "model/finding.hpp"
#include "model/measurement.hpp"

namespace gpuscope {

Json findings_json(std::span<const Finding> findings);
Json judged_measurements_json(std::span<const Measurement> measurements);

}  // namespace gpuscope
