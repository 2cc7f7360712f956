#include <fmt/core.h>

#include "formats/import/benchmarks/judged.hpp"

namespace gpuscope::test {
namespace {

using testing::HasSubstr;

const std::string nccl_header =
    "#  size  count  type  redop  root  time  algbw  busbw #wrong  time  algbw  busbw #wrong\n";
const std::string nccl_footer = "# Out of bounds values : 0 OK\n# Avg bus bandwidth    : 61.5\n";

std::string nccl_ranks(int ranks, int per_node = 8, std::string_view name = "NVIDIA H100 80GB HBM3") {
  std::string text = "# Using devices\n";
  for (int rank = 0; rank < ranks; ++rank) {
    text += fmt::format("#  Rank {:2} Group  0 Pid  77 on node{} device  {} [0000:{:02x}:00] {}\n", rank,
                        rank / per_node, rank % per_node, 16 + rank % per_node, name);
  }
  return text;
}

std::string all_reduce_row(double bus, int ranks = 8, double bytes = 8589934592, int wrong = 0) {
  const double algorithm = ranks == 1 ? 1300 : bus * ranks / (2 * (ranks - 1));
  return fmt::format(
      "  {0:.0f}  {1:.0f}  float  sum  -1  {2:.1f}  {3:.2f}  {4:.2f}  {5}  {2:.1f}  {3:.2f}  {4:.2f}  0\n",
      bytes, bytes / 4, bytes / algorithm / 1000, algorithm, bus, wrong);
}

std::string nccl_log(const std::string& rows, int ranks = 8, int per_node = 8) {
  return nccl_ranks(ranks, per_node) + nccl_header + rows + nccl_footer;
}

TEST(NcclTests, JudgesTheLargestSizeAndNotTheAverage) {
  const JudgedLog log(nccl_log(all_reduce_row(44, 8, 1048576) + all_reduce_row(476)));
  EXPECT_EQ(log.verdict(), "pass");
  EXPECT_EQ(log.measured("all-reduce").value, 476);
  EXPECT_THAT(log.text(), HasSubstr("it meets the floor of 431, and a healthy H100 SXM5 gives 479"));
  EXPECT_EQ(log.capture.inventory.gpus.at(7).pci_address, "0000:17:00.0");
  EXPECT_EQ(JudgedLog(nccl_log(all_reduce_row(240))).verdict(), "fail");
}

TEST(NcclTests, ConditionsWithoutAHealthyValueDoNotFail) {
  EXPECT_EQ(JudgedLog(nccl_log(all_reduce_row(44, 8, 1048576))).verdict(), "pass");
  EXPECT_EQ(JudgedLog(nccl_log(all_reduce_row(363, 4), 4)).verdict(), "pass");
  EXPECT_EQ(JudgedLog(nccl_log(all_reduce_row(90, 8), 8, 4)).verdict(), "pass");
  EXPECT_EQ(JudgedLog(nccl_log(all_reduce_row(0, 1), 1)).verdict(), "not_tested");
  EXPECT_EQ(JudgedLog(nccl_log(all_reduce_row(366))).verdict(), "warn");
  const std::string no_nvls = "node0:77:77 [0] NCCL INFO NCCL_NVLS_ENABLE set by environment to 0.\n";
  EXPECT_EQ(JudgedLog(nccl_log(no_nvls + all_reduce_row(366))).verdict(), "pass");
}

TEST(NcclTests, AShortenedListOfRanksIsNotOneNode) {
  const JudgedLog log(nccl_log(all_reduce_row(180, 512)));
  EXPECT_EQ(log.verdict(), "pass");
  EXPECT_FALSE(log.measured("all-reduce").conditions.contains("nodes"));
}

TEST(NcclTests, InfersTheCollective) {
  const std::map<std::string, std::string> rows{
      {"all-gather", "8000000 250000 float none -1 40.0 200.00 175.00 0 40.0 200.00 175.00 0"},
      {"all-to-all", "8000000 250000 float none -1 40.0 200.00 175.00 0 40.0 200.00 175.00 N/A"},
      {"reduce-scatter", "8000000 500000 half sum -1 40.0 200.00 175.00 0 40.0 200.00 175.00 0"},
      {"send-receive", "8000000 2000000 float sum -1 40.0 200.00 200.00 0 40.0 200.00 200.00 N/A"},
      {"all-reduce", "8000000 2000000 float sum -1 40.0 200.00 200.00 0 40.0 200.00 200.00 0"},
      {"broadcast", "8000000 2000000 float none 0 40.0 200.00 200.00 0 40.0 200.00 200.00 0"},
      {"reduce", "8000000 2000000 float sum 0 40.0 200.00 200.00 0 40.0 200.00 200.00 0"},
      {"gather", "8000000 250000 float none 0 40.0 200.00 175.00 0 40.0 200.00 175.00 0"},
  };
  for (const auto& [id, row] : rows) {
    const JudgedLog log(fmt::format("{}{}\n{}", nccl_header, row, nccl_footer));
    EXPECT_GE(log.measured(id).value, 175) << id;
    EXPECT_EQ(log.text().find("gather and scatter print the same") != std::string::npos, id == "gather")
        << id;
  }
}

TEST(NcclTests, ReadsOptionalColumnsAndSeveralRunsOfRccl) {
  const auto one_run = [](std::string_view program) {
    return fmt::format("# Collective test starting: {}\n", program) +
           nccl_ranks(8, 8, "AMD Instinct MI300X") +
           "# size count type redop root cputime algbw busbw #wrong i_min i_max cputime algbw busbw #wrong "
           "i_min "
           "i_max timestamp\n"
           "8000000 250000 float none 0 40.0 200.00 175.00 0 39.0 41.0 40.0 200.00 175.00 0 39.0 41.0 "
           "2026-01-05 10:00:00\n" +
           nccl_footer;
  };
  const JudgedLog log(one_run("scatter_perf") + one_run("gather_perf_mpi"));
  EXPECT_EQ(log.measured("scatter").value, 175);
  EXPECT_EQ(log.measured("gather").conditions.at("ranks"), 8);
  EXPECT_EQ(log.capture.inventory.gpus.at(0).vendor, Vendor::amd);
}

TEST(NcclTests, WrongValuesAndErrorsFail) {
  const JudgedLog wrong(nccl_log(all_reduce_row(44, 8, 1048576, 12) + all_reduce_row(476)));
  EXPECT_EQ(wrong.verdict(), "fail");
  EXPECT_THAT(wrong.text(), HasSubstr("12 values were wrong"));
  const std::string start = nccl_ranks(8) + nccl_header;
  EXPECT_EQ(JudgedLog(start + "node0: Test NCCL failure common.cu:1 'unhandled system error'\n").verdict(),
            "fail");
  EXPECT_EQ(JudgedLog(start + "node0: Test timeout (60s) common.cu:1\n").verdict(), "fail");
  EXPECT_EQ(JudgedLog(start + "node0: Test CUDA failure common.cu:1 'out of memory'\n").verdict(),
            "not_tested");
}

TEST(NcclTests, ALogThatStopsIsCutOrHung) {
  const JudgedLog log(nccl_ranks(8) + nccl_header + "1024 256 float sum 3 30.0 0.03 0.03 0 30.0 0.03 0.03");
  EXPECT_TRUE(log.is_cut());
  EXPECT_EQ(log.verdict(), "not_tested");
  EXPECT_THAT(log.text(), HasSubstr("hung"));
}

}  // namespace
}  // namespace gpuscope::test
