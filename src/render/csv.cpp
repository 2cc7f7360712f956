#include "base/text.hpp"
#include "base/unicode.hpp"
#include "render/render.hpp"

namespace gpuscope {
namespace {

std::string csv_field(std::string_view raw) {
  std::string text = printable(raw);
  // A spreadsheet would run these as formulas. An apostrophe makes them text.
  const std::string_view start = trim(text).substr(0, 1);
  if (!start.empty() && contains("=+-@", start) && !parse_number(text)) text.insert(0, "'");
  if (text.find_first_of("\",;") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

}  // namespace

std::string render_csv(const Report& report) {
  std::string text;
  for (const Column& column : report.data.columns) text += csv_field(column.title) + ',';
  text += "simulated\n";
  for (const auto& row : report.data.rows) {
    for (const Cell& cell : row) text += csv_field(cell.text) + ',';
    text += report.simulated ? "true\n" : "false\n";
  }
  return text;
}

}  // namespace gpuscope
