#include "reports/fleet/compare.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include <fmt/core.h>

#include "base/names.hpp"
#include "base/text.hpp"
#include "reports/check.hpp"
#include "reports/test.hpp"

namespace gpuscope {
namespace {

constexpr std::size_t most_rows_shown = 40;

bool is_in_a_table(const Finding& finding) {
  return evidence_named<double>(finding, "median") || evidence_named<double>(finding, "before");
}

// By the logarithm, so that one node among thousands shows.
std::string sketch(const std::vector<int>& counts) {
  constexpr auto bars = std::to_array<std::string_view>({"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"});
  std::string text;
  for (const int count : counts) {
    const double share = std::log(std::max(count, 1)) / std::log(std::max(std::ranges::max(counts), 2));
    text += count <= 0 ? "·" : bars.at(static_cast<std::size_t>(share * (bars.size() - 1)));
  }
  return text;
}

Table table_of(std::initializer_list<const char*> words, std::initializer_list<const char*> figures) {
  Table table;
  for (const char* title : words)
    table.columns.push_back({title, table.columns.empty() ? Column::Fit::shrink : Column::Fit::left});
  for (const char* title : figures) table.columns.push_back({title, Column::Fit::right});
  return table;
}

void add_long_table(std::string title, Table table, Report& report) {
  if (table.rows.empty()) return;
  const std::size_t rows = table.rows.size();
  if (rows > most_rows_shown)
    report.appendix.insert(report.appendix.end(), {Heading{title + ", in full"}, table});
  table.rows.resize(std::min(rows, most_rows_shown));
  report.blocks.insert(report.blocks.end(), {Heading{std::move(title)}, std::move(table)});
  if (rows > most_rows_shown)
    report.blocks.emplace_back(
        Paragraph(fmt::format("{} more are in the other formats.", rows - most_rows_shown), Tone::muted));
}

std::string part_name(std::optional<int> gpu, const std::string& adapter) {
  return gpu ? fmt::format("GPU {}", *gpu) : adapter;
}

// A slow GPU is slow in many figures, and its worst speaks for them.
void add_outliers(const Checkup& checkup, Report& report) {
  std::vector<const Finding*> outliers;
  for (const Finding& finding : checkup.findings) {
    if (evidence_named<double>(finding, "median")) outliers.push_back(&finding);
  }
  const auto figure = [](const Finding* finding, const char* key) {
    return evidence_named<double>(*finding, key).value_or(0);
  };
  std::ranges::stable_sort(outliers, std::greater<>(), [&](const Finding* finding) {
    return std::pair(finding->status, figure(finding, "shortfall_percent"));
  });
  Table table = table_of({"Node", "Part", "Figure"}, {"Value", "Median", "Worse by", "Other figures"});
  std::map<std::pair<std::string, std::string>, std::pair<std::size_t, int>> rows;
  for (const Finding* finding : outliers) {
    const std::string node = evidence_named<std::string>(*finding, "hostname").value_or("");
    const std::string part =
        part_name(finding->gpu, evidence_named<std::string>(*finding, "adapter").value_or(""));
    auto& [row, count] = rows.try_emplace({node, part}, table.rows.size(), 0).first->second;
    if (count++ > 0) {
      table.rows[row].back() = std::to_string(count - 1);
      continue;
    }
    table.rows.push_back({node, part, finding->id, marked_figure(figure(finding, "value"), finding->status),
                          three_digits(figure(finding, "median")),
                          fmt::format("{:.0f}%", figure(finding, "shortfall_percent")), ""});
  }
  add_long_table("Outliers in speed", std::move(table), report);
}

void add_distributions(const Comparison& comparison, Report& report) {
  std::map<std::string, Table> tables;
  for (const Distribution& made : comparison.distributions) {
    Table& table = tables
                       .try_emplace(made.reports,
                                    table_of({"Figure", "Unit"},
                                             {"Count", "Lowest", "5%", "Median", "95%", "Highest", "Spread"}))
                       .first->second;
    table.rows.push_back(
        {Cell(made.id, made.outliers > 0 ? Tone::warning : Tone::plain), Cell(made.unit, Tone::muted),
         std::to_string(made.count), three_digits(made.lowest), three_digits(made.p5),
         three_digits(made.median), three_digits(made.p95), three_digits(made.highest),
         Cell(made.highest > 1.01 * made.lowest ? sketch(made.histogram) : "", Tone::muted)});
  }
  for (auto& [reports, table] : tables)
    report.blocks.insert(report.blocks.end(), {Heading{"Each " + reports}, std::move(table)});
  Table facts = table_of({"Item", "Value"}, {"Nodes"});
  for (const FactShare& share : comparison.facts)
    facts.rows.push_back({share.name, share.value, std::to_string(share.nodes)});
  if (!facts.rows.empty())
    report.appendix.insert(report.appendix.end(), {Heading{"Firmware and settings"}, std::move(facts)});
}

// The table stands for these findings, and would hide what they say to do.
void add_remedies(const Checkup& checkup, Report& report) {
  std::set<std::string_view> actions;
  for (const Finding& finding : checkup.findings) {
    if (is_in_a_table(finding) && !finding.action.empty() && actions.insert(finding.action).second)
      report.blocks.emplace_back(Paragraph("Next: " + finding.action));
  }
}

std::string change_text(const FigureChange& change) {
  const double percent = 100 * (change.after / change.before - 1);
  return std::abs(percent) < 0.05 ? "0.0%" : fmt::format("{:+.1f}%", percent);
}

void add_changes(const Comparison& comparison, Report& report) {
  const bool has_many = comparison.reports > 1;
  Table table = table_of({"Figure", "Unit", has_many ? "Node" : "Worst on"}, {"Before", "After", "Change"});
  for (const FigureChange& change : comparison.changes) {
    const Status status = value_named<Status>(status_names, change.status).value_or(Status::not_tested);
    const std::string part = part_name(change.gpu, change.adapter);
    table.rows.push_back({change.id, Cell(change.unit, Tone::muted),
                          has_many ? change.hostname + " " + part : part, three_digits(change.before),
                          marked_figure(change.after, status), change_text(change)});
  }
  // A run's figures are of no one part.
  if (std::ranges::all_of(table.rows, [](const std::vector<Cell>& row) { return row[2].text.empty(); })) {
    table.columns.erase(table.columns.begin() + 2);
    for (std::vector<Cell>& row : table.rows) row.erase(row.begin() + 2);
  }
  add_long_table("Before and after", std::move(table), report);
}

Cell compare_verdict(const Checkup& checkup, const Comparison& comparison) {
  const Status verdict = verdict_of(checkup.findings);
  std::set<std::string> subjects;
  for (const Finding& finding : checkup.findings) {
    if (finding.status != verdict) continue;
    const std::string several = evidence_named<std::string>(finding, "hostnames").value_or("");
    for (const std::string_view name : split_words(several)) subjects.emplace(name);
    if (several.empty())
      subjects.insert(comparison.reports == 1
                          ? finding.id
                          : evidence_named<std::string>(finding, "hostname").value_or(finding.id));
  }
  const bool has_gaps = std::ranges::count(checkup.findings, Status::not_tested, &Finding::status) > 0;
  const std::string named = name_some({subjects.begin(), subjects.end()});
  const bool are_regressions =
      comparison.reports == 1 && std::ranges::all_of(checkup.findings, [&](const Finding& finding) {
        return finding.status != verdict || is_in_a_table(finding);
      });
  const std::string why =
      are_regressions && comparison.max_regression_percent
          ? fmt::format(" got worse by more than {}%", format_number(*comparison.max_regression_percent))
          : "";
  const std::array<std::string, 4> lines{
      "NOT TESTED: nothing could be compared.",
      comparison.baseline_file.empty() ? "PASS: no node stands out." : "PASS: no regression.",
      fmt::format("WARN: look into {}.", named), fmt::format("FAIL: {}{}.", named, why)};
  return {lines.at(static_cast<std::size_t>(verdict)) +
              (has_gaps && verdict != Status::not_tested ? " Not everything could be compared." : ""),
          tone_of(verdict)};
}

}  // namespace

Report compare_report(const Checkup& checkup, const Comparison& comparison) {
  Report report{.title = fmt::format(
                    "Comparison of {}{}", count_of(static_cast<std::size_t>(comparison.reports), "report"),
                    comparison.baseline_file.empty() ? "" : " with " + comparison.baseline_file),
                .simulated = checkup.capture.simulated,
                .verdict = compare_verdict(checkup, comparison)};
  add_outliers(checkup, report);
  add_changes(comparison, report);
  add_remedies(checkup, report);
  Checkup rest;
  std::ranges::remove_copy_if(checkup.findings, std::back_inserter(rest.findings), is_in_a_table);
  // Their summaries say it all, and a list of hosts may be very long.
  for (Finding& finding : rest.findings) finding.evidence.clear();
  add_findings(rest, report);
  add_distributions(comparison, report);
  if (comparison.reports == 2 && comparison.baseline_file.empty())
    report.blocks.emplace_back(
        Paragraph("These two were compared as peers. For before and after, give the earlier as --baseline.",
                  Tone::muted));
  add_rows_and_cases(checkup, report);
  return report;
}

}  // namespace gpuscope
