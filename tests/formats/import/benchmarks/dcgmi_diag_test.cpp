#include <fmt/core.h>

#include "formats/import/benchmarks/judged.hpp"

namespace gpuscope::test {
namespace {

std::string diag_table(const std::vector<std::pair<std::string, std::string>>& rows) {
  const std::string rule = fmt::format("+{:-<27}+{:-<48}+\n", "", "");
  std::string text = rule + fmt::format("| {:25} | {:46} |\n", "Diagnostic", "Result");
  for (const auto& [name, result] : rows) text += fmt::format("| {:25} | {:46} |\n", name, result);
  return text + rule;
}

std::string diag_json(std::string_view test) {
  return fmt::format(
      R"({{"DCGM Diagnostic": {{"test_categories": [{{"category": "Hardware", "tests": [{}]}}]}},
    "entity_groups": [{{"entity_group": "GPU", "entities": [{{"entity_id": 0, "device_id": "2330", "serial_num": "17"}}]}}]}})",
      test);
}

TEST(DcgmiDiag, ReadsTheTableOfVersion3) {
  const JudgedLog log(diag_table({{"GPU Device IDs Detected", "20b2,20b2,20b2"},
                                  {"Denylist", "Pass"},
                                  {"Page Retirement/Row Remap", "Fail"},
                                  {"Error", "GPU 2 has a row that could not be remapped, a"},
                                  {"", "nd needs service"},
                                  {"PCIe", "Pass - GPUs: 0, 2"},
                                  {"", "Fail - GPU: 1"},
                                  {"Targeted Power", "Skip - All"}}));
  EXPECT_EQ(log.gpus_with(Status::fail), (std::set{1, 2}));
  EXPECT_EQ(log.gpus_with(Status::not_tested), std::set{-1});
  EXPECT_THAT(log.text(), testing::HasSubstr("remapped, and needs service"));
  EXPECT_EQ(log.capture.inventory.gpus.at(2).pci_id, "10de:20b2");
  EXPECT_FALSE(log.is_cut());
}

TEST(DcgmiDiag, ReadsTheTableOfVersion4) {
  const JudgedLog log(diag_table({{"GPU Device IDs Detected", "2330, 2330"},
                                  {"memory", "Fail"},
                                  {"", "GPU4: Pass"},
                                  {"", "GPU5: Fail"},
                                  {"Warning: GPU5", "A pattern did not read back"}}));
  EXPECT_EQ(log.gpus_with(Status::fail), std::set{5});
  EXPECT_EQ(log.capture.inventory.gpus.size(), 2);
}

TEST(DcgmiDiag, ReadsTheJsonOfVersion4) {
  const JudgedLog log(diag_json(R"({"name": "pcie", "test_summary": {"status": "Fail"}, "results": [
    {"entity_group": "GPU", "entity_id": 0, "status": "Pass"},
    {"entity_group": "GPU", "entity_id": 1, "status": "Fail", "warnings": [{"warning": "Too many replays"}]}]})"));
  EXPECT_EQ(log.gpus_with(Status::fail), std::set{1});
  EXPECT_EQ(log.capture.inventory.gpus.at(0).serial, "17");
  const JudgedLog cpu(diag_json(
      R"({"name": "eud", "results": [{"entity_group": "CPU", "entity_id": 0, "status": "Fail"}]})"));
  EXPECT_EQ(cpu.gpus_with(Status::fail), std::set{-1});
}

TEST(DcgmiDiag, WhatDidNotRunIsNotTested) {
  for (const char* result :
       {R"("status": "Skip")",
        R"("status": "Pass", "warnings": [{"warning": "Couldn't allocate 75% of the memory"}])",
        R"("status": "Fail", "warnings": [{"warning": "The memory copy utilization is over 10%"}])"}) {
    const JudgedLog log(diag_json(fmt::format(
        R"({{"name": "memory", "test_summary": {{"status": "Pass"}}, "results": [{{"entity_id": 0, {}}}]}})",
        result)));
    EXPECT_EQ(log.verdict(), "not_tested") << log.text();
  }
  const JudgedLog log(diag_json(R"({"name": "nvbandwidth", "test_summary": {"status": "Fail"}, "results": [
    {"entity_id": 0, "status": "Fail", "warnings": [{"warning": "The memory copy utilization is over 10%"}]}]})"));
  EXPECT_EQ(log.verdict(), "not_tested");
  EXPECT_THAT(JudgedLog(R"({"DCGM Diagnostic": {"runtime_error": "No host engine"}})").text(),
              testing::HasSubstr("no verdict on start: No host engine"));
}

}  // namespace
}  // namespace gpuscope::test
