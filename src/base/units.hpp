// Times and sizes, as users type and read them.
#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "base/result.hpp"

namespace gpuscope {

using Duration = std::chrono::milliseconds;
// For intervals and deadlines.
using Instant = std::chrono::steady_clock::time_point;
// For stamps that people read.
using Timestamp = std::chrono::sys_time<Duration>;

inline constexpr double kibibyte = 1024;
inline constexpr double mebibyte = 1024 * kibibyte;
inline constexpr double gibibyte = 1024 * mebibyte;

template <class Rep, class Period>
constexpr double in_seconds(std::chrono::duration<Rep, Period> duration) {
  return std::chrono::duration<double>(duration).count();
}

// "500ms", "10s", "5m", "2h", "7d".
Result<Duration> parse_duration(std::string_view text);
std::string format_duration(Duration duration);
// "2026-01-31T12:00:00Z".
std::string format_timestamp(Timestamp time);
// "79.6 GiB".
std::string format_bytes(double bytes);
// At most `decimals` places, with no trailing zeros.
std::string format_number(double value, int decimals = 2);

}  // namespace gpuscope
