// Values as the vendors' tools print them. Text that is no value becomes the reason for its absence.
#pragma once

#include <optional>
#include <string_view>

#include "base/units.hpp"
#include "formats/import/characters.hpp"
#include "model/reading.hpp"

namespace gpuscope::smi {

// Why the tool printed this in place of a value: "N/A", "[Insufficient Permissions]", "ERR!".
std::optional<Reason> stated_reason(std::string_view text);

// A number, in the catalogue's unit: "72W", "81559 MiB", "631,95". Without a unit it counts `bare_unit`s.
Reading quantity(std::string_view text, double bare_unit);
Reading plain(std::string_view text);
Reading mebibytes(std::string_view text);
// For limits and link figures, where 0 means that the driver does not know.
Reading positive(std::string_view text);
// "Enabled", "Yes", "Not Active".
Reading flag(std::string_view text);

// An index, a count or a process id.
std::optional<int> whole_number(std::string_view text);
// "2026/07/14 08:12:53.500", "Tue Jul 14 09:00:44 2026" or seconds since 1970. The tools print local time
// without its zone, and it is taken as UTC.
std::optional<Timestamp> parse_time(std::string_view text);

// Whether the value shows by its last word or unit that none of it was cut off.
bool ends_whole(std::string_view text);

}  // namespace gpuscope::smi
