#include "model/metric.hpp"

#include <fmt/core.h>

#include "base/units.hpp"

namespace gpuscope {

std::vector<Metric> Metric::all(std::optional<Scope> scope) {
  std::vector<Metric> metrics;
  metrics.reserve(catalogue.size());
  for (const MetricInfo& row : catalogue) {
    if (!scope || row.scope == scope) metrics.push_back(Metric(row));
  }
  return metrics;
}

std::string format_reading(Metric metric, Reading reading) {
  if (!reading) return std::string(name_of(reading.reason()));
  if (metric->unit == "B") return format_bytes(*reading);
  if (metric->unit == "B/s") return format_bytes(*reading) + "/s";
  std::string number = format_number(*reading, *reading < 10 && metric->unit != "%" ? 2 : 0);
  if (metric->unit.empty()) return number;
  return fmt::format("{}{}{}", number, metric->unit == "%" ? "" : " ", metric->unit);
}

}  // namespace gpuscope
