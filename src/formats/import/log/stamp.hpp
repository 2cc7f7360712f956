// The times on log lines. A stamp stays text until an event needs its value.
#pragma once

#include <array>
#include <optional>
#include <string_view>

namespace gpuscope::klog {

enum class StampForm {
  none,
  uptime,         // "123.456789"
  uptime_micros,  // "123456789"
  unix_micros,    // "1740327858000000"
  iso,            // "2025-02-23T16:24:18,123456+00:00"
  ctime,          // "Feb 23 16:24:18 2025"
  year_first,     // "Feb 23 2025 16:24:18"
  syslog,         // "Feb 23 16:24:18"
  minute          // "Feb23 16:24"
};

struct Stamp {
  StampForm form = StampForm::none;
  std::string_view text;
};

// Only times on one clock can be compared.
enum class Clock { none, uptime, utc, local, yearless };

inline constexpr auto clock_names = std::to_array<std::string_view>({"", "", "utc", "local", "yearless"});

constexpr bool has_dates(Clock clock) {
  return clock != Clock::none && clock != Clock::uptime;
}

struct Moment {
  Clock clock = Clock::none;
  double seconds = 0;
};

Clock clock_of(StampForm form);
// From 1; unset unless the text begins with an English month's three letters.
std::optional<unsigned> month_of(std::string_view text);
// On no clock if the stamp is not a time.
Moment moment_of(Stamp stamp);
// Negative if `to` is the earlier. Without years, the shorter way round the calendar is taken.
double seconds_between(Clock clock, double from, double to);

}  // namespace gpuscope::klog
