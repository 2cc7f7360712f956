#include "formats/import/log/json_keys.hpp"

#include <span>

namespace gpuscope {
namespace {

int position_of_name(const Json& json, std::span<const std::string_view> names) {
  Json positions = Json::object();
  for (std::size_t i = 0; i < names.size(); ++i) add_key(positions, names[i], i);
  return positions.at(json.get<std::string>()).get<int>();
}

}  // namespace

Json to_json_value(LogKind kind) {
  return log_kind_names.at(static_cast<std::size_t>(kind));
}

Json to_json_value(LogSeverity severity) {
  return log_severity_names.at(static_cast<std::size_t>(severity));
}

void read_json_value(const Json& json, LogKind& kind) {
  kind = static_cast<LogKind>(position_of_name(json, log_kind_names));
}

void read_json_value(const Json& json, LogSeverity& severity) {
  severity = static_cast<LogSeverity>(position_of_name(json, log_severity_names));
}

}  // namespace gpuscope
