// Reads a log that may still be growing: /dev/kmsg, or a plain file.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/result.hpp"

namespace gpuscope::os {

// Gives each line that is there now, within the last `tail_bytes`, and never waits for another.
Result<> read_log_lines(const std::string& path, std::size_t tail_bytes,
                        const std::function<void(std::string_view)>& take);

}  // namespace gpuscope::os
