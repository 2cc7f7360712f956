#include "sources/amd/clock_table.hpp"

#include "base/text.hpp"

namespace gpuscope {

// Rows read "1: 789Mhz *". One may be named S (deep sleep), be out of order, or be 0, and none may be
// starred.
ClockTable parse_clock_table(std::string_view text) {
  ClockTable table;
  for (const std::string_view line : split_lines(text)) {
    const auto row = split_pair(line, ':');
    if (!row) continue;
    const std::size_t unit = lowercase(row->value).find("mhz");
    const auto mhz = unit == std::string::npos ? std::nullopt : parse_number(row->value.substr(0, unit));
    if (!mhz) continue;
    if (!table.present_mhz && row->value.ends_with('*')) table.present_mhz = *mhz;
    if (*mhz > table.highest_mhz.value().value_or(0)) table.highest_mhz = *mhz;
  }
  return table;
}

}  // namespace gpuscope
