#include "model/fabric_text.hpp"

#include <array>

#include "base/text.hpp"

namespace gpuscope {

std::optional<int> parse_port_number(std::string_view text) {
  constexpr int highest_port = 65535;
  const auto number = parse_integer(text);
  if (!number || *number < 0 || *number > highest_port) return std::nullopt;
  return static_cast<int>(*number);
}

std::string parse_port_state(std::string_view text) {
  constexpr auto states = std::to_array<KeyValue>(
      {{"active", "Active"}, {"down", "Down"}, {"init", "Initializing"}, {"armed", "Armed"}});
  const std::string lower = lowercase(text);
  for (const auto& [mark, state] : states) {
    if (contains(lower, mark)) return std::string(state);
  }
  return "";
}

std::string parse_physical_state(std::string_view text) {
  return std::string(trim(text.substr(text.find(':') + 1)));
}

Reading parse_port_rate(std::string_view text) {
  const auto words = split_words(text);
  const auto rate = words.empty() ? std::nullopt : parse_number(words[0]);
  return rate && *rate > 0 ? Reading(*rate) : Reading();
}

std::optional<int> CardNumbers::number_of(std::string_view guid) {
  // Some virtual functions have a GUID of zeros.
  if (guid.find_first_not_of("0x:") == std::string_view::npos) return std::nullopt;
  return numbers_.try_emplace(std::string(guid), static_cast<int>(numbers_.size())).first->second;
}

}  // namespace gpuscope
