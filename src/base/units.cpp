#include "base/units.hpp"

#include <array>
#include <cmath>

#include <fmt/core.h>

#include "base/text.hpp"

namespace gpuscope {
namespace {

struct DurationUnit {
  std::string_view suffix;
  Duration length;
};

constexpr auto duration_units = std::to_array<DurationUnit>({{"d", std::chrono::hours(24)},
                                                             {"h", std::chrono::hours(1)},
                                                             {"m", std::chrono::minutes(1)},
                                                             {"s", std::chrono::seconds(1)},
                                                             {"ms", Duration(1)}});
constexpr Duration longest_duration = std::chrono::years(100);

}  // namespace

Result<Duration> parse_duration(std::string_view text) {
  text = trim(text);
  for (const auto& [suffix, length] : duration_units) {
    if (!text.ends_with(suffix)) continue;
    const auto count = parse_number(text.substr(0, text.size() - suffix.size()));
    if (!count || *count < 0) continue;
    if (*count * length > longest_duration) return bad_input(fmt::format("'{}' is over 100 years", text));
    return std::chrono::round<Duration>(*count * length);
  }
  return bad_input(fmt::format("'{}' is not a duration: write it like 500ms, 10s, 5m or 2h", text));
}

std::string format_duration(Duration duration) {
  for (const auto& [suffix, length] : duration_units) {
    if (duration >= length) return format_number(in_seconds(duration) / in_seconds(length), 1).append(suffix);
  }
  return "0s";
}

std::string format_timestamp(Timestamp time) {
  const auto midnight = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::year_month_day date(midnight);
  const std::chrono::hh_mm_ss clock(time - midnight);
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}Z", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()),
                     clock.hours().count(), clock.minutes().count(), clock.seconds().count());
}

std::string format_bytes(double bytes) {
  constexpr auto units = std::to_array<std::string_view>({"B", "KiB", "MiB", "GiB", "TiB", "PiB"});
  std::size_t unit = 0;
  for (; std::abs(bytes) >= kibibyte && unit + 1 < units.size(); ++unit) bytes /= kibibyte;
  return fmt::format("{} {}", format_number(bytes, std::abs(bytes) < 100 ? 1 : 0), units.at(unit));
}

std::string format_number(double value, int decimals) {
  std::string text = fmt::format("{:.{}f}", value, decimals);
  if (contains(text, ".")) text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text == "-0" ? "0" : text;
}

}  // namespace gpuscope
