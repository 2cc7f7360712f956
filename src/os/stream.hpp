// Reads a file, a pipe or standard input in blocks, so that its size does not cost memory.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "base/result.hpp"

namespace gpuscope::os {

using BlockSink = std::function<Result<>(std::string_view block)>;

// "-" is standard input. Stops at the sink's first error. A file that is known to be over the limit is
// refused unread.
Result<> read_blocks(const std::string& path, std::uint64_t limit_bytes, const BlockSink& sink);

}  // namespace gpuscope::os
