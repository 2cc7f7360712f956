#include "analysis/acceptance/judge.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "analysis/acceptance/node/parts.hpp"
#include "analysis/health/checks.hpp"
#include "analysis/health/performance/judge.hpp"
#include "analysis/health/performance/standards.hpp"
#include "base/text.hpp"
#include "model/evidence.hpp"

namespace gpuscope {
namespace {

template <class Test>
const Finding* finding_on(const Findings& findings, std::optional<int> gpu, std::string_view id, Test test) {
  const auto found =
      std::ranges::find_if(findings, [&](const Finding& f) { return f.gpu == gpu && f.id == id && test(f); });
  return found == findings.end() ? nullptr : &*found;
}

// The log's findings count their lines.
void mark_new_log_events(const TestQuestion& question, const Capture& capture, Findings& findings) {
  const auto lines_of = [](const Finding& finding) {
    return evidence_named<double>(finding, "count").value_or(0);
  };
  Findings earlier;
  Findings now;
  check_logged_events({question.before, question.expected, question.since}, earlier);
  check_logged_events({capture, question.expected, question.since}, now);
  for (Finding& finding : findings) {
    const auto is_itself = [&](const Finding& other) { return other.summary == finding.summary; };
    const auto is_as_many = [&](const Finding& other) { return lines_of(other) >= lines_of(finding); };
    if (finding_on(now, finding.gpu, finding.id, is_itself) == nullptr ||
        finding_on(earlier, finding.gpu, finding.id, is_as_many) != nullptr)
      continue;
    finding.summary += " This was logged during the test.";
    finding.evidence.push_back({"during_test", 1.0});
  }
}

bool did_any_work(const TestRun& run, const Findings& findings) {
  return std::ranges::any_of(run.workloads, [](const Outcome& outcome) { return !outcome.problem; }) ||
         std::ranges::any_of(findings, [](const Finding& finding) {
           return finding.id.ends_with("-results") && finding.status != Status::not_tested &&
                  !is_gpu_stage(finding.id.substr(0, finding.id.find('-')));
         });
}

// All GPUs took part, nothing of it was left out, and its key figure has a verdict.
bool is_node_stage_judged(const TestRun& run, const Findings& findings, const std::string& stage) {
  const std::string key = stage == "peer"          ? "peer-write"
                          : stage == "collectives" ? "all-reduce"
                                                   : "rdma-write";
  bool has_results = false;
  for (const Finding& finding : findings) {
    const bool is_results = finding.id == stage + "-results";
    has_results = has_results || is_results;
    if (finding.status == Status::not_tested && (is_results || (stage != "training" && finding.id == key)))
      return false;
  }
  return has_results && (stage == "rdma" || run.node.gpus.size() == run.devices.size());
}

// Every workload that the device can run has run, and the stage's key figures have a verdict.
bool is_stage_judged(const TestRun& run, const Findings& findings, const TestedDevice& device,
                     std::string_view stage) {
  const auto is_tested = [&](std::string_view id) {
    return finding_on(findings, device.gpu, id,
                      [](const Finding& f) { return f.status != Status::not_tested; }) != nullptr;
  };
  const bool has_untested_part =
      finding_on(findings, device.gpu, "mig-instances", [](const Finding&) { return true; }) != nullptr;
  if (has_untested_part || !is_tested(fmt::format("{}-results", stage))) return false;
  return std::ranges::all_of(run.workloads, [&](const Outcome& outcome) {
    if (outcome.gpu != device.gpu || outcome.stage != stage) return true;
    if (outcome.problem)
      return outcome.problem->trouble == Trouble::unsupported || is_fault(outcome.problem->trouble);
    const WorkloadInfo& info = *std::ranges::find(workload_infos, outcome.workload, &WorkloadInfo::id);
    return !info.is_key || is_tested(info.id) || (info.uses_host_link && device.facts->is_integrated);
  });
}

bool is_measurement(const Finding& finding) {
  return std::ranges::count(finding.evidence, "value", &Evidence::key) > 0;
}

bool follows_core_clock(const Finding& figure) {
  // With its lanes known, the peak is that of the clock at which it ran.
  if (evidence_named<double>(figure, "fp32_lanes") &&
      evidence_named<double>(figure, "efficiency_percent").value_or(100) < 100 * lanes_fail_share)
    return false;
  const Bottleneck bottleneck = bottleneck_of(figure.id);
  return is_measurement(figure) && (bottleneck == Bottleneck::compute || bottleneck == Bottleneck::memory);
}

// Nobody should look for a fault in a GPU whose clock was merely left locked.
void point_at_locked_clocks(const Findings& health, Findings& figures) {
  for (const Finding& lock : health) {
    if (lock.id != "clock-events" || lock.step != Step::fix_setting) continue;
    for (Finding& figure : figures) {
      if (figure.gpu != lock.gpu || figure.step != Step::inspect || !follows_core_clock(figure)) continue;
      figure.step = lock.step;
      figure.needs_host = lock.needs_host;
      figure.action =
          "Its clock seems locked: run nvidia-smi -rgc and nvidia-smi -rac on it, and test it again.";
    }
  }
}

}  // namespace

Findings judge_test(const TestQuestion& question, Capture& capture) {
  const TestRun& run = question.run;
  Findings health = judge_health({capture, question.expected, question.since});
  mark_new_log_events(question, capture, health);
  for (const Gpu& gpu : question.extra_gpus) {
    capture.inventory.gpus.push_back(gpu);
    for (Snapshot& snapshot : capture.snapshots) snapshot.gpus.emplace_back();
  }
  judge_under_load(question, capture, health);

  Findings findings;
  judge_results(run, question.before, capture, findings);
  for (const Outcome& outcome : run.workloads) {
    // The speed of wrong results is no figure.
    if (outcome.rate && !outcome.problem)
      capture.measurements.push_back(measurement_of(run, outcome, capture));
  }
  const HealthQuestion figures{capture, question.expected, question.since, question.baseline};
  std::ranges::move(node_measurements(figures, run), std::back_inserter(capture.measurements));
  for (const Measurement& measurement : capture.measurements)
    findings.push_back(judge_measurement(figures, measurement));
  point_at_locked_clocks(health, findings);
  judge_node(figures, run.node, findings);
  for (const Finding& finding : findings) {
    if (finding.status > Status::pass && !is_measurement(finding))
      capture.tool_results.push_back(
          {std::string(test_tool), finding.id, finding.gpu, finding.status, finding.summary});
  }
  // Sound surroundings must not pass a machine on which nothing was computed.
  if (!did_any_work(run, findings))
    std::erase_if(health, [](const Finding& finding) { return finding.status == Status::pass; });
  std::ranges::move(health, std::back_inserter(findings));
  return findings;
}

std::vector<std::string> stages_that_apply(const TestRun& run) {
  std::vector<std::string> stages = run.stages;
  for (const StageGap& gap : run.node.gaps) {
    if (gap.problem.trouble == Trouble::unsupported) std::erase(stages, gap.stage);
  }
  return stages;
}

std::vector<std::string> unmet_demands(const TestRun& run, const Findings& findings) {
  std::vector<std::string> unmet;
  if (run.interrupted) unmet.emplace_back("The test was interrupted.");
  if (!run.interrupted && !did_any_work(run, findings))
    unmet.emplace_back(std::ranges::any_of(run.stages, is_gpu_stage) ? "No GPU did any work."
                                                                     : nothing_could_run);
  for (const std::string& stage : run.required) {
    if (!is_gpu_stage(stage)) {
      if (!is_node_stage_judged(run, findings, stage))
        unmet.push_back(fmt::format("The required stage {} went untested or unjudged.", stage));
      continue;
    }
    std::vector<std::string> gpus;
    for (const TestedDevice& device : run.devices) {
      if (!is_stage_judged(run, findings, device, stage)) gpus.push_back(std::to_string(device.gpu));
    }
    if (!gpus.empty())
      unmet.push_back(fmt::format("The required stage {} went untested or unjudged on GPU{} {}.", stage,
                                  gpus.size() > 1 ? "s" : "", join(gpus, ", ")));
  }
  return unmet;
}

}  // namespace gpuscope
