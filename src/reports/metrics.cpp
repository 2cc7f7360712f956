#include <fmt/core.h>

#include "base/text.hpp"
#include "render/prometheus.hpp"
#include "reports/reports.hpp"

namespace gpuscope {
namespace {

std::string method_of(Metric metric, const MetricSource& source) {
  return std::string(catalogue.at(metric.index()).*source.method);
}

void explain_metric(Metric metric, Report& report) {
  report.title = fmt::format("{}: {}", metric->id, metric->title);
  Facts facts{{"Unit", metric->unit.empty() ? "none" : std::string(metric->unit)},
              {"Prometheus", prometheus_name(metric)}};
  Facts methods;
  for (const MetricSource& source : metric_sources) {
    if (const std::string method = method_of(metric, source); !method.empty())
      methods.emplace_back(source.title, method);
  }
  report.blocks = {Paragraph(std::string(metric->meaning)), facts, Heading{"How it is measured"}, methods};
}

void list_metrics(std::span<const Metric> metrics, Report& report) {
  Table table{{{"Id"}, {"Unit"}, {"Sources"}}};
  for (const Metric metric : metrics) {
    std::vector<std::string> sources;
    for (const MetricSource& source : metric_sources) {
      if (!method_of(metric, source).empty()) sources.emplace_back(source.title);
    }
    table.rows.push_back({std::string(metric->id), std::string(metric->unit), join(sources, ", ")});
  }
  report.title = "Metrics";
  report.blocks = {
      table, Paragraph("busy_percent. " + std::string(Metric("busy_percent")->meaning)),
      Paragraph("`gpuscope metrics ID` says what one means and how it is measured.", Tone::muted)};
}

}  // namespace

Report metrics_report(std::span<const Metric> metrics) {
  Report report{.data = {{{"id"}, {"title"}, {"unit"}, {"prometheus"}, {"meaning"}}}};
  for (const MetricSource& source : metric_sources) report.data.columns.push_back({std::string(source.id)});
  for (const Metric metric : metrics) {
    auto& row = report.data.rows.emplace_back(
        std::vector<Cell>{std::string(metric->id), std::string(metric->title), std::string(metric->unit),
                          prometheus_name(metric), std::string(metric->meaning)});
    for (const MetricSource& source : metric_sources) row.emplace_back(method_of(metric, source));
  }
  metrics.size() == 1 ? explain_metric(metrics.front(), report) : list_metrics(metrics, report);
  return report;
}

}  // namespace gpuscope
