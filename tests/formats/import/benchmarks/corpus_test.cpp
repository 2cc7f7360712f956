#include "support/corpus.hpp"

#include "formats/import/benchmarks/judged.hpp"

namespace gpuscope::test {
namespace {

struct RealLog {
  struct Figure {
    std::string id;
    std::optional<int> gpu;
    double value;
    std::map<std::string, double> conditions;
  };

  std::string file;
  std::string_view verdict;
  std::size_t gpus;
  std::vector<Figure> figures;
  std::set<int> failed_gpus;
};

std::vector<RealLog> real_logs() {
  const std::vector<RealLog::Figure> one_gpu{
      {"host-to-device", 0, 12.3964}, {"device-to-host", 0, 13.2001}, {"host-device-latency-sm", 0, 649.879}};
  // clang-format off
  return {
      {"nccl-tests/aicr-0.log", "pass", 1, {{"all-reduce", {}, 450.30}}},
      {"nccl-tests/aicr-1.log", "pass", 0, {{"all-reduce", {}, 333.51, {{"ranks", 16}}}}},
      {"nccl-tests/aws-1.log", "pass", 0, {{"all-reduce", {}, 437.79, {{"ranks", 16}}}}},
      {"nccl-tests/aws-batch-1.log", "pass", 0, {{"all-reduce", {}, 483.05, {{"ranks", 8}}}}},
      {"nccl-tests/cscs-1.log", "pass", 4, {{"all-reduce", {}, 122.57, {{"ranks", 8}, {"nodes", 2}}}}},
      // The same two nodes as above, 22 times slower.
      {"nccl-tests/cscs-2.log", "warn", 4, {{"all-reduce", {}, 5.43, {{"ranks", 8}, {"nodes", 2}}}}},
      {"nccl-tests/cscs-sarus-1.log", "pass", 1, {{"all-reduce", {}, 22.86, {{"ranks", 2}, {"nodes", 2}}}}},
      {"nccl-tests/deepops-1.log", "pass", 0, {{"all-reduce", {}, 191.05, {{"ranks", 32}}}}},
      {"nccl-tests/deepops-netop-1.log", "pass", 0, {{"all-reduce", {}, 188.53, {{"ranks", 16}}}}},
      {"nccl-tests/deepops-roce-1.log", "pass", 0, {{"all-reduce", {}, 22.92, {{"ranks", 16}}}}},
      {"nccl-tests/gcm-0.log", "pass", 8, {{"all-reduce", {}, 231.72, {{"ranks", 8}, {"nodes", 1}}}}},
      {"nccl-tests/gcm-1.log", "pass", 8, {{"all-reduce", {}, 182.80, {{"ranks", 16}, {"nodes", 2}}}}},
      {"nccl-tests/oci-1.log", "pass", 8, {{"all-reduce", {}, 471.22, {{"ranks", 16}, {"nodes", 2}}}}},
      {"nccl-tests/superbench-allgather.log", "pass", 8, {{"all-gather", {}, 223.39, {{"ranks", 8}}}}},
      {"nccl-tests/superbench-allreduce.log", "pass", 8, {{"all-reduce", {}, 235.26, {{"message_bytes", 8589934592}}}}},
      {"nccl-tests/superbench-broadcast.log", "pass", 8, {{"broadcast", {}, 232.81}}},
      {"nccl-tests/superbench-reduce.log", "pass", 8, {{"reduce", {}, 228.38}}},
      {"nvbandwidth/dcgm-full.json", "pass", 1, one_gpu},
      {"nvbandwidth/dcgm-with-leading-noise.txt", "pass", 1, one_gpu},
      {"nvbandwidth/readme-1.txt", "pass", 8, {{"peer-write", 0, 276.17}, {"peer-write-slowest-pair", {}, 274.89}}},
      {"nvbandwidth/readme-2.txt", "pass", 8, {{"host-to-device", 4, 26.19}}},
      {"nvbandwidth/readme-3.txt", "pass", 8, {{"host-to-device-bidirectional", 1, 18.37}}},
      // Two of its matrices have columns for GPUs that it does not have.
      {"nvbandwidth/superbench-text.log", "pass", 1, {{"host-to-device", 0, 369.36}, {"device-to-host-sm", 0, 351.93}}},
      {"gpu-burn/superbench-8gpu.log", "pass", 8, {{"gemm-fp64", 0, 17.0}, {"gemm-fp64", 7, 16.9}}},
      {"dcgmi-diag/dcgm-pergpu-0.json", "fail", 4, {{"device-to-host", 0, 13.08}, {"host-to-device", 3, 12.13}}, {0, 2, 3}},
      {"dcgmi-diag/gcm-0.json", "pass", 0},
      {"dcgmi-diag/gcm-1.json", "fail", 0, {}, {-1}},
      {"dcgmi-diag/gcm-2.json", "warn", 0},
      {"dcgmi-diag/nvvs-3.3.9-real.txt", "pass", 8},
      {"perftest/deepops-roce-1.txt", "pass", 0, {{"rdma-write", {}, 92.40, {{"message_bytes", 65536}}}}},
      // 0.003007 and 0.002905 million messages of 8 MiB a second.
      {"perftest/ib_loopback_8M_size.log", "pass", 0, {{"rdma-write", {}, 201.80}}},
      {"perftest/ib_loopback_all_sizes.log", "pass", 0, {{"rdma-write", {}, 194.96}}},
  };
  // clang-format on
}

using BenchmarkCorpus = CorpusTest;

TEST_F(BenchmarkCorpus, GivesEachLogItsVerdictAndValues) {
  for (const RealLog& real : real_logs()) {
    SCOPED_TRACE(real.file);
    const JudgedLog log(corpus_file(real.file));
    EXPECT_EQ(log.verdict(), real.verdict) << log.text();
    EXPECT_EQ(log.capture.inventory.gpus.size(), real.gpus);
    EXPECT_EQ(log.gpus_with(Status::fail), real.failed_gpus);
    EXPECT_FALSE(log.is_cut());
    for (const auto& figure : real.figures) {
      const Measurement measurement = log.measured(figure.id, figure.gpu);
      EXPECT_NEAR(measurement.value, figure.value, figure.id == "gemm-fp64" ? 0.15 : 0.01) << figure.id;
      EXPECT_THAT(measurement.conditions, testing::IsSupersetOf(figure.conditions));
    }
  }
}

TEST_F(BenchmarkCorpus, LeavesNoFileOut) {
  const auto logs = real_logs();
  for (const std::string folder : {"nccl-tests/", "nvbandwidth/", "gpu-burn/", "dcgmi-diag/", "perftest/"}) {
    const auto names = os::list_directory(corpus_path(folder));
    ASSERT_TRUE(names) << folder;
    for (const std::string& name : *names)
      EXPECT_EQ(std::ranges::count(logs, folder + name, &RealLog::file), 1) << name;
  }
}

TEST_F(BenchmarkCorpus, NoCutOfAHealthyLogFails) {
  constexpr std::size_t cuts = 25;
  for (const RealLog& real : real_logs()) {
    if (real.verdict == "fail") continue;
    const std::string text = corpus_file(real.file);
    for (std::size_t length = text.size() / cuts; length < text.size(); length += text.size() / cuts) {
      Importer importer("log");
      if (!importer.add(text.substr(0, length)) || !importer.finish()) continue;
      const JudgedLog log(text.substr(0, length));
      EXPECT_NE(log.verdict(), "fail") << real.file << " at " << length << "\n" << log.text();
    }
  }
}

}  // namespace
}  // namespace gpuscope::test
