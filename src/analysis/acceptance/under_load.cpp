// What only a load shows: a link that stays slow, throttling, a speed that sags, and counters that grow.
#include <algorithm>

#include <fmt/core.h>

#include "analysis/acceptance/judge.hpp"
#include "analysis/health/checks.hpp"
#include "analysis/health/gpu/subject.hpp"
#include "analysis/health/platform/paths.hpp"
#include "base/statistics.hpp"
#include "base/text.hpp"
#include "model/clock_events.hpp"

namespace gpuscope {
namespace {

// Runs health checks on the samples of one GPU's own load, and keeps the graver of each two findings.
void check_again_during(const TestQuestion& question, const Capture& capture, const Outcome& outcome,
                        std::initializer_list<Check*> checks, Findings& findings) {
  Capture loaded{.inventory = capture.inventory, .snapshots = outcome.during, .platform = capture.platform};
  loaded.inventory.gpus.resize(outcome.during.front().gpus.size());
  const auto at = static_cast<std::size_t>(outcome.gpu);
  if (at >= loaded.inventory.gpus.size()) return;
  Findings seen;
  for (Check* check : checks)
    check({.capture = loaded, .expected = question.expected, .is_under_test_load = true}, seen);
  for (Finding& finding : seen) {
    if (finding.gpu != outcome.gpu) continue;
    const auto known = std::ranges::find_if(
        findings, [&](const Finding& other) { return other.id == finding.id && other.gpu == finding.gpu; });
    // Other makers' GPUs slow their link while they only compute, so the copy alone counts.
    const bool is_final = finding.id == "pcie-speed" && loaded.inventory.gpus[at].vendor != Vendor::nvidia;
    if (known == findings.end()) {
      findings.push_back(std::move(finding));
    } else if (finding.status > known->status || is_final) {
      *known = std::move(finding);
    }
  }
}

double median_of_part(std::span<const RatePoint> points) {
  std::vector<double> rates;
  for (const RatePoint& point : points) rates.push_back(point.rate);
  return upper_median(std::move(rates));
}

// A sound GPU slows too, as it warms up under its power cap: an A100 PCIe by 11%, a T4 by more.
Finding judge_sag(const Outcome& outcome, const gpu_health::Subject& subject, bool is_shared) {
  constexpr std::size_t fewest_points = 6;
  constexpr double thermal_warn_percent = 7;
  constexpr double thermal_fail_percent = 15;
  constexpr double warn_percent = 20;
  Finding finding{.id = "stress-sag", .gpu = outcome.gpu};
  const std::span series(outcome.series);
  if (series.size() < fewest_points || is_shared) {
    finding.summary = is_shared ? "Other work shared it, so its speed says nothing."
                                : "The load was too short to show a trend.";
    return finding;
  }
  const double early = median_of_part(series.first(std::max<std::size_t>(series.size() / 10, 2)));
  const double late = median_of_part(series.last(std::max<std::size_t>(series.size() / 4, 2)));
  const double percent = early > 0 ? 100 * (1 - late / early) : 0;
  const bool is_hot = std::ranges::any_of(
      outcome.during, [at = static_cast<std::size_t>(outcome.gpu)](const Snapshot& snapshot) {
        const Reading reasons =
            at < snapshot.gpus.size() ? snapshot.gpus[at].readings["clock_event_reasons"] : Reading();
        return is_active(reasons, ClockEvent::software_thermal) ||
               is_active(reasons, ClockEvent::hardware_thermal);
      });
  finding.evidence = {{"early_tflops", early}, {"late_tflops", late}, {"sag_percent", percent}};
  finding.status = Status::pass;
  finding.summary = "Its speed held under load.";
  if (percent < (is_hot ? thermal_warn_percent : warn_percent)) return finding;

  // A desktop card is built to settle at its thermal limit.
  finding.status =
      is_hot && percent >= thermal_fail_percent && subject.is_data_center() ? Status::fail : Status::warn;
  finding.summary =
      fmt::format("Its speed sagged by {:.0f}%, from {} to {} TFLOP/s{}.", percent, format_number(early, 1),
                  format_number(late, 1), is_hot ? ", as it overheated" : "");
  finding.step = Step::inspect;
  finding.action = is_hot ? "Check the fans, the airflow and the inlet temperature. If only this GPU sags, "
                            "have its heat sink refitted."
                          : "Compare its clock, power and temperature with its peers' in the HTML report.";
  finding.needs_host = is_hot;
  return finding;
}

// A failed reading in between loses nothing, since the next one holds the sum.
bool is_unread_at_an_end(const gpu_health::Subject& subject, Metric metric) {
  return !subject.moments.empty() && (subject.moments.front()[metric].is(Reason::failed) ||
                                      subject.moments.back()[metric].is(Reason::failed));
}

// Old errors are history. Those that a minute's work can raise come from memory that is still degrading.
std::optional<Finding> judge_new_errors(const gpu_health::Subject& subject) {
  struct Counter {
    Metric metric;
    std::string_view noun;
    double fewest;
  };
  // A stray particle flips a bit now and then. A weak cell does so at every read.
  constexpr auto counters = std::to_array<Counter>({{"ecc_uncorrected_errors", "uncorrected error", 1},
                                                    {"ecc_corrected_errors", "corrected error", 10},
                                                    {"remapped_rows_uncorrectable", "remapped row", 1},
                                                    {"remapped_rows_correctable", "remapped row", 1},
                                                    {"retired_pages", "retired page", 1}});
  Finding finding{.id = "new-memory-errors", .status = Status::pass, .gpu = subject.gpu->index};
  std::vector<std::string> news;
  bool is_unread = false;
  for (const Counter& counter : counters) {
    is_unread = is_unread || is_unread_at_an_end(subject, counter.metric);
    const auto growth = subject.growth(counter.metric);
    if (!growth) continue;
    finding.evidence.push_back({fmt::format("new_{}", counter.metric->id), growth->amount});
    if (growth->amount >= counter.fewest) news.push_back(gpu_health::counted(growth->amount, counter.noun));
  }
  if (is_unread && news.empty())
    return Finding{.id = finding.id,
                   .gpu = finding.gpu,
                   .summary = "Its memory's error counters were unreadable at the test's start or end."};
  if (finding.evidence.empty()) return std::nullopt;
  finding.summary = news.empty()
                        ? "Its memory's error counters showed no degradation during the test."
                        : fmt::format("Its memory is degrading: the test added {}.", join(news, ", "));
  if (news.empty()) return finding;
  finding.status = Status::fail;
  finding.step = Step::reset;
  finding.action =
      "Reset it, so that bad rows are replaced, and test it again. If the counts grow again, have it "
      "replaced.";
  finding.needs_host = true;
  return finding;
}

// A sound link corrects an error now and then, and the count since boot allows for those of its training.
void judge_new_link_errors(const Platform& before, const DevicePath& device, Findings& findings) {
  constexpr double fewest = 100;
  const auto earlier = std::ranges::find(before.pci_paths, device.path->address, &PciPath::address);
  if (device.gpu == nullptr || earlier == before.pci_paths.end()) return;
  for (const PciHop& hop : device.path->hops) {
    const auto was = std::ranges::find(earlier->hops, hop.address, &PciHop::address);
    if (was == earlier->hops.end() || !was->corrected_errors || !hop.corrected_errors) continue;
    const double added = *hop.corrected_errors - *was->corrected_errors;
    if (added < fewest) continue;
    return findings.push_back(
        {.id = "new-pcie-errors",
         .status = Status::warn,
         .gpu = device.gpu_index(),
         .summary =
             fmt::format("During the test, its PCIe path corrected {:.0f} errors at {}.", added, hop.address),
         .evidence = {{"address", hop.address}, {"new_corrected_errors", added}},
         .step = Step::reseat,
         .action = "Reseat the card, riser or cable at that address, or turn ASPM off, and test it again.",
         .needs_host = true});
  }
}

}  // namespace

void judge_under_load(const TestQuestion& question, const Capture& capture, Findings& findings) {
  const HealthQuestion health{capture, question.expected};
  const std::vector<gpu_health::Subject> subjects = gpu_health::subjects_of(health);
  for (const DevicePath& device : device_paths(capture))
    judge_new_link_errors(question.before.platform, device, findings);
  for (const TestedDevice& device : question.run.devices) {
    if (!device.facts) continue;
    const gpu_health::Subject& subject = subjects.at(static_cast<std::size_t>(device.gpu));
    if (auto finding = judge_new_errors(subject)) findings.push_back(std::move(*finding));
    for (const Outcome& outcome : question.run.workloads) {
      // After a fault, the samples may be of a GPU that was no longer working.
      if (outcome.gpu != device.gpu || !outcome.rate || device.facts->is_cpu) continue;
      const bool is_stress = outcome.stage == "stress";
      if (is_stress)
        findings.push_back(judge_sag(
            outcome, subject, measurement_of(question.run, outcome, capture).conditions.contains("shared")));
      if (outcome.during.empty()) continue;
      if (is_stress)
        check_again_during(question, capture, outcome,
                           {check_gpu_clocks, check_gpu_temperatures, check_gpu_power}, findings);
      if (outcome.workload == "host-to-device")
        check_again_during(question, capture, outcome, {check_gpu_pcie}, findings);
    }
  }
}

}  // namespace gpuscope
