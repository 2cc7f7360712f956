// A benchmark's log, read as any paste is and judged by the performance checks.
#pragma once

#include <set>
#include <string>

#include <gmock/gmock.h>

#include "analysis/health/checks.hpp"
#include "formats/import/importer.hpp"

namespace gpuscope::test {

struct JudgedLog {
  Capture capture;
  Findings findings;

  explicit JudgedLog(std::string_view text, const Expectations& expected = {}) {
    Importer importer("log");
    EXPECT_TRUE(importer.add(text));
    auto outputs = importer.finish();
    const auto merged = outputs ? merge_imports(std::move(*outputs)) : Result<Capture>(outputs.error());
    if (!merged) {
      ADD_FAILURE() << merged.error().message;
      return;
    }
    capture = *merged;
    const HealthQuestion question{capture, expected};
    check_tool_results(question, findings);
    check_measurements(question, findings);
  }

  std::string_view verdict() const { return name_of(verdict_of(findings)); }
  bool is_cut() const { return std::ranges::any_of(capture.inputs, &Input::is_cut); }

  // -1 stands for the machine.
  std::set<int> gpus_with(Status status) const {
    std::set<int> gpus;
    for (const Finding& finding : findings) {
      if (finding.status == status) gpus.insert(finding.gpu.value_or(-1));
    }
    return gpus;
  }

  Measurement measured(std::string_view id, std::optional<int> gpu = std::nullopt) const {
    for (const Measurement& measurement : capture.measurements) {
      if (measurement.id == id && measurement.gpu == gpu) return measurement;
    }
    ADD_FAILURE() << "no " << id << " in\n" << text();
    return {};
  }

  std::string text() const {
    std::string all;
    for (const Finding& finding : findings) all += finding.summary + " " + finding.action + "\n";
    return all;
  }
};

}  // namespace gpuscope::test
