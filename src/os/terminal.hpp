// Standard output and standard error.
#pragma once

#include <optional>
#include <string_view>

#include "base/result.hpp"

namespace gpuscope::os {

// The width of standard output, if it is a terminal.
std::optional<std::size_t> terminal_columns();
Result<> write_output(std::string_view text);
void write_error(std::string_view text);

}  // namespace gpuscope::os
