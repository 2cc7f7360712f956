// Rows of boxed tables, and of CSV as a tool writes it or as a spreadsheet saves it again.
#pragma once

#include <string_view>
#include <vector>

namespace gpuscope::smi {

using Cells = std::vector<std::string_view>;

// A tab, a semicolon or a comma; a line break for a row of one cell.
char separator_of(std::string_view line);
// Trimmed, and without their quotes.
Cells split_cells(std::string_view line, char separator);
// The cells between the bars of a row such as "| a | b |"; none where its last bar was cut off.
Cells box_cells(std::string_view line);
// The first cell that is not empty, if it could be a column's name. Quick enough for every line of a log.
std::string_view first_column_name(std::string_view line);

}  // namespace gpuscope::smi
