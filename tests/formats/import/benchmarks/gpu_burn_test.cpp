#include <fmt/core.h>

#include "formats/import/benchmarks/judged.hpp"

namespace gpuscope::test {
namespace {

std::string burn_start(std::string_view precision = "FLOATS") {
  std::string text = "Burning for 60 seconds.\n";
  for (int gpu = 0; gpu < 3; ++gpu)
    text += fmt::format("GPU {0}: NVIDIA H100 80GB HBM3 (UUID: GPU-aa{0})\n", gpu);
  return text + fmt::format(
                    "Initialized device 0 with 81000 MB of memory (80000 MB available, using 72000 MB of "
                    "it), using {}\n",
                    precision);
}

std::string burn_end(std::string_view second = "OK") {
  return fmt::format("\nKilling processes.. done\n\nTested 3 GPUs:\n\tGPU 0: OK\n\tGPU 1: {}\n\tGPU 2: OK\n",
                     second);
}

// GPU 1 has its own speed, and may stop early.
std::string burn_progress(int gflops = 51000, int stops_at = 100, std::string_view separator = "\r") {
  std::string text;
  for (int percent = 5; percent <= 100; percent += 5) {
    text += fmt::format(
        "{0}{1}.0%  proc'd: {1} (51000 Gflop/s) - {2} ({3} Gflop/s) - {1} (50500 Gflop/s)   "
        "errors: 0 - 0 - 0   temps: 60 C - 61 C - -- ",
        separator, percent, std::min(percent, stops_at), gflops);
  }
  return text;
}

TEST(GpuBurn, ReadsReportsHoweverTheyAreSeparated) {
  for (const char* separator : {"\r", "\n", "", "^M"}) {
    const JudgedLog log(burn_start() + burn_progress(51000, 100, separator) + burn_end());
    EXPECT_EQ(log.verdict(), "pass") << log.text();
    EXPECT_EQ(log.measured("gemm-fp32", 2).value, 50.5);
    EXPECT_FALSE(log.is_cut());
  }
}

TEST(GpuBurn, KeepsTensorAndPlainBurnsApart) {
  const JudgedLog log(burn_start("FLOATS, using Tensor Cores") + burn_progress() + burn_end());
  EXPECT_EQ(log.measured("gemm-fp32-tensor", 0).value, 51);
  EXPECT_EQ(log.verdict(), "pass");
}

TEST(GpuBurn, FaultyAndNegativeErrorCountsFail) {
  EXPECT_EQ(JudgedLog(burn_start() + burn_progress() + burn_end("FAULTY")).gpus_with(Status::fail),
            std::set{1});
  const JudgedLog log(
      "40.0%  proc'd: 9 (50 Gflop/s) - 9 (50 Gflop/s) - 9 (50 Gflop/s)   errors: 0 - -4096  (WARNING!)- 0"
      "   temps: 60 C - 61 C - 62 C\n");
  EXPECT_EQ(log.gpus_with(Status::fail), std::set{1});
}

TEST(GpuBurn, NoWorkFailsWhateverTheSummarySays) {
  const JudgedLog log(
      burn_start() +
      "Couldn't init a GPU test: Error: CUDA_ERROR_UNKNOWN\n"
      "100.0%  proc'd: 0 (0 Gflop/s) - 0 (0 Gflop/s) - 0 (0 Gflop/s)   errors: 0 - 0 - 0   temps: 30 C" +
      burn_end());
  EXPECT_EQ(log.gpus_with(Status::fail), (std::set{0, 1, 2}));
  EXPECT_THAT(log.text(), testing::HasSubstr("did no work"));
  EXPECT_EQ(JudgedLog(burn_start() + burn_end()).verdict(), "fail");
  EXPECT_EQ(JudgedLog(burn_end()).verdict(), "not_tested");
  EXPECT_EQ(JudgedLog(burn_start() + "Couldn't init CUDA: system not yet initialized\n").verdict(), "fail");
}

TEST(GpuBurn, AStuckSlowOrDeadGpuFailsAlone) {
  const std::string died =
      "\r100.0%  proc'd: 100 (51000 Gflop/s) - -1 (0 Gflop/s) - 100 (50500 Gflop/s)   "
      "errors: 0 - -1  (DIED!)- 0   temps: 60 C";
  for (const std::string& progress :
       {burn_progress(0, 0), burn_progress(51000, 30), burn_progress(44000), burn_progress() + died}) {
    const JudgedLog log(burn_start() + progress + burn_end());
    EXPECT_EQ(log.gpus_with(Status::fail), std::set{1}) << log.text();
    EXPECT_THAT(log.gpus_with(Status::warn), testing::IsEmpty());
  }
}

TEST(GpuBurn, OneChosenGpuKeepsItsIndex) {
  const JudgedLog log(
      "Initialized device 5 with 81000 MB of memory, using DOUBLES\n"
      "100.0%  proc'd: 90 (40000 Gflop/s)   errors: 7  (WARNING!)  temps: 60 C\nTested 1 GPUs:\n\tGPU 0: "
      "FAULTY\n");
  EXPECT_EQ(log.gpus_with(Status::fail), std::set{5});
}

}  // namespace
}  // namespace gpuscope::test
