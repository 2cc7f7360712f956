// The files of `--from`.
#pragma once

#include <string>
#include <vector>

#include "base/result.hpp"
#include "model/capture.hpp"

namespace gpuscope {

// The one machine that the files describe. "-" is standard input. Every error is bad input.
Result<Capture> read_captures(const std::vector<std::string>& paths);

}  // namespace gpuscope
