// Which field each column of nvidia-smi's CSV holds, and which GPU each row is of.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/import/smi/rows.hpp"

namespace gpuscope::smi {

// "power.draw [W]" without its unit.
std::string_view column_name(std::string_view heading);
bool is_csv_header(std::string_view line);

// A row from --format=csv,noheader, by the shapes of its values.
bool is_headerless_row(std::string_view line);
// The fields that the values' shapes and units point to; empty for a column that could be several things.
std::vector<std::string> guess_columns(std::span<const Cells> rows);

// For rows that do not say which GPU they are of: how many take turns.
std::size_t guess_gpu_count(std::span<const Cells> rows, std::span<const std::string> columns);

}  // namespace gpuscope::smi
