// Makes outside text safe to show, and measures it in terminal columns.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gpuscope {

// Replaces each byte that is not part of valid UTF-8 with U+FFFD.
std::string valid_utf8(std::string_view bytes);
// As valid_utf8, on one line, with '?' for each character that could steer a terminal or reorder text.
std::string printable(std::string_view bytes);
void append_utf8(std::string& text, char32_t code_point);

std::size_t display_width(std::string_view text);
// At most `columns` wide; a cut ends in an ellipsis.
std::string shortened(std::string_view text, std::size_t columns);
// Breaks at spaces; a word that is wider than `columns` keeps a line of its own.
std::vector<std::string> wrapped(std::string_view text, std::size_t columns);

}  // namespace gpuscope
