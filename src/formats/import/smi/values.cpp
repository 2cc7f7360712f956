#include "formats/import/smi/values.hpp"

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "base/text.hpp"

namespace gpuscope::smi {
namespace {

constexpr auto absence_words = std::to_array<std::pair<std::string_view, Reason>>({
    {"n/a", Reason::unsupported},
    {"not supported", Reason::unsupported},
    {"unsupported", Reason::unsupported},
    {"not available", Reason::unsupported},
    {"not found", Reason::unsupported},
    {"function not found", Reason::unsupported},
    {"requested functionality", Reason::unsupported},
    {"insufficient permission", Reason::denied},
    {"no permission", Reason::denied},
    {"gpu access blocked", Reason::denied},
    {"gpu is lost", Reason::lost},
    {"gpu requires reset", Reason::failed},
    {"err!", Reason::failed},
    {"unknown error", Reason::failed},
    {"corrupted", Reason::failed},
});

// Both vendors write MB and GB for powers of two.
constexpr auto unit_sizes = std::to_array<std::pair<std::string_view, double>>({
    {"%", 1},          {"w", 1},         {"c", 1},          {"°c", 1},          {"mhz", 1},
    {"x", 1},          {"j", 1},         {"rpm", 1},        {"gt/s", 1},        {"v", 1},
    {"mv", 1e-3},      {"b", 1},         {"kb", kibibyte},  {"kib", kibibyte},  {"mb", mebibyte},
    {"mib", mebibyte}, {"gb", gibibyte}, {"gib", gibibyte}, {"kb/s", kibibyte}, {"mb/s", mebibyte},
});

constexpr auto flag_words = std::to_array<std::pair<std::string_view, double>>({
    {"enabled", 1},
    {"disabled", 0},
    {"yes", 1},
    {"no", 0},
    {"active", 1},
    {"not active", 0},
    {"on", 1},
    {"off", 0},
    {"1", 1},
    {"0", 0},
    {"true", 1},
    {"false", 0},
});

constexpr auto whole_words =
    std::to_array<std::string_view>({"None", "Success", "Completed", "In Progress", "Not Started"});

std::optional<double> local_number(std::string_view text) {
  const std::size_t comma = text.find(',');
  if (comma == std::string_view::npos) return parse_number(text);
  std::string digits(text);
  // The tools print no three decimals, so such a comma is a spreadsheet's between thousands.
  if (std::min(text.find_first_of(",.", comma + 1), text.size()) == comma + 4) {
    std::erase(digits, ',');
  } else {
    digits[comma] = '.';
  }
  return parse_number(digits);
}

std::optional<Timestamp> time_from(int year, int month, int day, std::string_view clock) {
  const std::chrono::year_month_day date{std::chrono::year(year) / month / day};
  const auto parts = split(clock, ':');
  if (year > 9999 || month > 12 || day > 31 || !date.ok() || parts.size() != 3) return std::nullopt;
  std::string seconds_text(parts[2]);
  std::ranges::replace(seconds_text, ',', '.');
  const auto hours = whole_number(parts[0]);
  const auto minutes = whole_number(parts[1]);
  const auto seconds = parse_number(seconds_text);
  if (!hours || !minutes || !seconds || *seconds < 0 || *seconds > 61) return std::nullopt;
  return std::chrono::sys_days(date) + std::chrono::hours(*hours) + std::chrono::minutes(*minutes) +
         Duration(std::llround(*seconds * 1000));
}

}  // namespace

std::optional<Reason> stated_reason(std::string_view text) {
  text = trim(text);
  if (text.empty() || text == "-") return Reason::unsupported;
  if (is_digit(text.front())) return std::nullopt;
  const bool bracketed = text.starts_with('[');
  const std::string words = lowercase(text.substr(bracketed ? 1 : 0));
  for (const auto& [start, reason] : absence_words) {
    if (words.starts_with(start)) return reason;
  }
  return bracketed ? std::optional(Reason::failed) : std::nullopt;
}

Reading quantity(std::string_view text, double bare_unit) {
  if (const auto reason = stated_reason(text)) return *reason;
  text = trim(text);
  const std::size_t digits = std::min(text.find_first_not_of("-0123456789.,"), text.size());
  const auto number = local_number(text.substr(0, digits));
  if (!number) return Reason::failed;
  const std::string unit = lowercase(trim(text.substr(digits)));
  if (unit.empty()) return *number * bare_unit;
  const auto* const known = std::ranges::find(unit_sizes, unit, [](const auto& row) { return row.first; });
  return known == unit_sizes.end() ? Reading(Reason::failed) : Reading(*number * known->second);
}

Reading plain(std::string_view text) {
  return quantity(text, 1);
}

Reading mebibytes(std::string_view text) {
  return quantity(text, mebibyte);
}

Reading positive(std::string_view text) {
  const Reading reading = plain(text);
  return reading && *reading <= 0 ? Reason::unsupported : reading;
}

Reading flag(std::string_view text) {
  const std::string word = lowercase(trim(text));
  for (const auto& [name, value] : flag_words) {
    if (word == name) return value;
  }
  return stated_reason(text).value_or(Reason::failed);
}

std::optional<int> whole_number(std::string_view text) {
  const auto number = parse_integer(text);
  if (!number || *number < 0 || *number > 999'999'999) return std::nullopt;
  return static_cast<int>(*number);
}

std::optional<Timestamp> parse_time(std::string_view text) {
  text = trim(text);
  if (const auto seconds = parse_number(text)) {
    if (*seconds < 1e9 || *seconds > 1e10) return std::nullopt;
    return Timestamp(Duration(std::llround(*seconds * 1000)));
  }
  const auto number = [](std::string_view part) { return whole_number(part).value_or(0); };
  if (text.size() > 11 && (text[4] == '/' || text[4] == '-') && text[7] == text[4]) {
    return time_from(number(text.substr(0, 4)), number(text.substr(5, 2)), number(text.substr(8, 2)),
                     text.substr(11));
  }
  const auto words = split_words(text);
  if (words.size() != 5 || words[1].size() != 3) return std::nullopt;
  const std::size_t month = std::string_view("JanFebMarAprMayJunJulAugSepOctNovDec").find(words[1]);
  if (month == std::string_view::npos) return std::nullopt;
  return time_from(number(words[4]), static_cast<int>(month / 3) + 1, number(words[2]), words[3]);
}

bool ends_whole(std::string_view text) {
  text = trim(text);
  if (text.empty() || is_digit(text.back()) || text.ends_with('.') || text.ends_with(',')) return false;
  return plain(text) || flag(text) || std::ranges::count(whole_words, text) > 0 ||
         (text != "-" && !text.starts_with('[') && stated_reason(text)) || text.ends_with(']');
}

}  // namespace gpuscope::smi
