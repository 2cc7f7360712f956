#include "analysis/health/performance/judge.hpp"

#include <gmock/gmock.h>

#include "analysis/health/checks.hpp"
#include "analysis/health/performance/healthy_values.hpp"

namespace gpuscope {
namespace {

using testing::HasSubstr;

constexpr const char* judged_h100 = "NVIDIA H100 80GB HBM3";

Capture measured_node(const std::string& name, const std::string& id, const std::vector<double>& values) {
  Capture capture{.snapshots = {Snapshot{}}};
  for (const double value : values) {
    const int index = static_cast<int>(capture.inventory.gpus.size());
    capture.inventory.gpus.push_back({.index = index, .name = name});
    capture.snapshots[0].gpus.emplace_back();
    capture.measurements.push_back({id, index, value, "units", "gpuscope", {{"matrix_size", 8192}}});
  }
  return capture;
}

Finding judge_first(const Capture& capture, const Expectations& expected = {}) {
  return judge_measurement({capture, expected}, capture.measurements.front());
}

std::string_view status_of_first(const std::string& name, const std::string& id,
                                 const std::vector<double>& values, const Expectations& expected = {}) {
  return name_of(judge_first(measured_node(name, id, values), expected).status);
}

TEST(JudgeMeasurement, SaysTheValueTheHealthyFigureTheFloorAndTheShareOfPeak) {
  EXPECT_EQ(
      judge_first(measured_node(judged_h100, "gemm-bf16", {700})).summary,
      "gemm-bf16 gives 700 units (71% of the peak of 989.4): it meets the floor of 593, and a healthy H100 "
      "SXM5 gives 730.");
}

TEST(JudgeMeasurement, SixtyPercentOfPeakAndFivePercentOfSpreadAreNormal) {
  EXPECT_EQ(status_of_first(judged_h100, "gemm-bf16", {600, 630, 632}), "pass");
  EXPECT_EQ(status_of_first(judged_h100, "gemm-bf16", {670, 730, 730}), "warn");
  EXPECT_EQ(status_of_first(judged_h100, "gemm-bf16", {650, 730, 730}), "fail");
  EXPECT_EQ(status_of_first(judged_h100, "gemm-bf16", {400, 400, 400}), "fail");
}

TEST(JudgeMeasurement, AnUnknownGpuHasNoEfficiencyButHasPeers) {
  const Finding alone = judge_first(measured_node("Future GPU", "gemm-bf16", {100}));
  EXPECT_EQ(alone.status, Status::not_tested);
  EXPECT_THAT(alone.summary, HasSubstr("efficiency n/a"));
  EXPECT_EQ(status_of_first("Future GPU", "gemm-bf16", {100, 101}), "pass");
  EXPECT_EQ(status_of_first("Future GPU", "gemm-bf16", {80, 101}), "fail");
  EXPECT_EQ(status_of_first("Future GPU", "gemm-bf16", {0, 0, 0, 0}), "fail");
}

TEST(JudgeMeasurement, OtherModelsAreNotPeers) {
  Capture capture = measured_node(judged_h100, "gemm-bf16", {260, 730, 730});
  capture.inventory.gpus[0].name = "NVIDIA A100-SXM4-80GB";
  EXPECT_EQ(judge_first(capture).status, Status::pass);
}

TEST(JudgeMeasurement, AnExpectedFloorOverridesBothWays) {
  EXPECT_EQ(status_of_first(judged_h100, "gemm-bf16", {400}, {.floors = {{"gemm-bf16", 350}}}), "pass");
  EXPECT_EQ(status_of_first(judged_h100, "gemm-bf16", {700}, {.floors = {{"gemm-bf16", 720}}}), "fail");
}

TEST(JudgeMeasurement, ASlowerSlotOrAMigInstanceDoesNotFail) {
  Capture capture = measured_node(judged_h100, "host-to-device", {26});
  EXPECT_EQ(judge_first(capture).status, Status::fail);
  capture.snapshots[0].gpus[0].readings["pcie_generation_max"] = 4;
  EXPECT_EQ(judge_first(capture).status, Status::pass);
  capture.snapshots[0].gpus[0].readings["mig_enabled"] = 1;
  EXPECT_EQ(judge_first(capture).status, Status::not_tested);
  EXPECT_EQ(status_of_first("NVIDIA GeForce RTX 4090", "host-to-device", {6}), "warn");
}

TEST(HealthyValues, NameKnownModelsAndKeepTheirLimitsInOrder) {
  const auto specs = all_specs();
  ASSERT_FALSE(healthy_values().empty());
  for (const HealthyValue& row : healthy_values()) {
    for (const std::string_view model : row.models) {
      EXPECT_TRUE(model == "*" || std::ranges::count(specs, model, &Spec::model) == 1) << model;
    }
    EXPECT_LE(row.yardstick.fails_below, row.yardstick.floor);
    EXPECT_LT(row.yardstick.floor, row.yardstick.healthy.value_or(1e9));
    EXPECT_NE(row.yardstick.source, "");
  }
}

TEST(ToolResults, ADriverErrorFailsWithANextStep) {
  const Capture capture{.snapshots = {Snapshot{}},
                        .tool_results = {{"nvidia-smi", "driver", std::nullopt, Status::fail,
                                          "Failed to initialize NVML: Driver/library version mismatch"}}};
  const Expectations expected;
  Findings findings;
  check_tool_results({capture, expected}, findings);
  ASSERT_EQ(findings.size(), 1);
  EXPECT_EQ(findings[0].id, "driver");
  EXPECT_EQ(findings[0].status, Status::fail);
  EXPECT_EQ(findings[0].step, Step::reboot);
  EXPECT_THAT(findings[0].summary, HasSubstr("version mismatch"));
}

}  // namespace
}  // namespace gpuscope
