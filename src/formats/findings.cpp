#include "formats/findings.hpp"

namespace gpuscope {

Json findings_json(std::span<const Finding> findings) {
  Json rows = Json::array();
  for (const Finding& finding : findings) {
    Json evidence = Json::object();
    for (const Evidence& item : finding.evidence) {
      // A check may repeat a key, as for several log lines, and JSON may not.
      std::string key = item.key;
      for (int n = 2; evidence.contains(key); ++n) key = item.key + "_" + std::to_string(n);
      const double* number = std::get_if<double>(&item.value);
      add_key(evidence, key,
              number != nullptr ? to_json_value(*number) : Json(std::get<std::string>(item.value)));
    }
    Json row = json_object(8);
    add_key(row, "id", finding.id);
    add_key(row, "status", name_of(finding.status));
    add_key(row, "gpu", to_json_value(finding.gpu));
    add_key(row, "summary", finding.summary);
    add_key(row, "evidence", std::move(evidence));
    add_key(row, "action", finding.action);
    add_key(row, "step", name_of(finding.step));
    add_key(row, "needs_host", finding.needs_host);
    rows.push_back(std::move(row));
  }
  return rows;
}

Json judged_measurements_json(std::span<const Measurement> measurements) {
  Json rows = Json::array();
  for (const Measurement& measurement : measurements) {
    Json conditions = Json::object();
    for (const auto& [key, value] : measurement.conditions) add_key(conditions, key, to_json_value(value));
    Json row = json_object(6);
    add_key(row, "id", measurement.id);
    add_key(row, "gpu", to_json_value(measurement.gpu));
    add_key(row, "value", to_json_value(measurement.value));
    add_key(row, "unit", measurement.unit);
    add_key(row, "tool", measurement.tool);
    add_key(row, "conditions", std::move(conditions));
    rows.push_back(std::move(row));
  }
  return rows;
}

}  // namespace gpuscope
