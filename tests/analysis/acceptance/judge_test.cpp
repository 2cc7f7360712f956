// The verdicts on figures of the real sizes, which the simulator cannot compute. Each rule stands beside its
// nearest harmless look-alike. The healthy figures are published ones.
#include "analysis/acceptance/judge.hpp"

#include <gmock/gmock.h>

namespace gpuscope {
namespace {

using testing::HasSubstr;

class JudgedRun : public testing::Test {
 protected:
  void add_gpus(int count, const char* name = "NVIDIA H100 80GB HBM3", const char* pci_id = "10de:2330") {
    for (int i = 0; i < count; ++i) {
      capture_.inventory.gpus.push_back({.index = i,
                                         .vendor = Vendor::nvidia,
                                         .name = name,
                                         .uuid = "GPU-" + std::to_string(i),
                                         .pci_id = pci_id});
      capture_.snapshots.front().gpus.emplace_back();
      run_.devices.push_back({.gpu = i, .facts = DeviceFacts{.backend = "cuda"}});
    }
  }

  Readings& readings(int gpu) { return capture_.snapshots.front().gpus.at(gpu).readings; }

  Outcome& measure(int gpu, const char* id, double rate, Conditions conditions = {}) {
    const std::string stage(std::ranges::find(workload_infos, id, &WorkloadInfo::id)->stage);
    run_.stages = {stage};
    return run_.workloads.emplace_back(
        Outcome{id, stage, gpu, rate, std::move(conditions), {}, {}, capture_.snapshots});
  }

  Finding judged(const char* id, int gpu = 0, const Capture* baseline = nullptr) {
    judged_ = capture_;
    findings_ = judge_test({capture_, run_, {}, expected_, {}, baseline}, judged_);
    const auto found =
        std::ranges::find_if(findings_, [&](const Finding& f) { return f.id == id && f.gpu == gpu; });
    return found == findings_.end() ? Finding{.summary = "absent"} : *found;
  }

  Status alone(const char* id, double rate, Conditions conditions = {}, const Capture* baseline = nullptr) {
    run_.workloads.clear();
    measure(0, id, rate, std::move(conditions));
    return judged(id, 0, baseline).status;
  }

  Status sag(double early, double late, double reasons) {
    run_.workloads.clear();
    readings(0)["clock_event_reasons"] = reasons;
    Outcome& outcome = measure(0, "stress-gemm", late);
    for (int i = 0; i < 20; ++i) outcome.series.push_back({static_cast<double>(i), i < 3 ? early : late});
    return judged("stress-sag").status;
  }

  Capture capture_{.snapshots = {Snapshot{}}};
  Capture judged_;
  TestRun run_;
  Expectations expected_;
  Findings findings_;
};

const Conditions full_size{{"matrix_size", 8192}};

TEST_F(JudgedRun, ProductsAreHeldAgainstMeasuredValuesAndNotThePeak) {
  add_gpus(1);
  EXPECT_EQ(alone("gemm-bf16", 640, full_size), Status::pass);
  EXPECT_EQ(alone("gemm-bf16", 500, full_size), Status::fail);
  EXPECT_EQ(alone("stress-gemm", 500, {{"matrix_size", 8192}, {"entry_bits", 16}}), Status::fail);
  EXPECT_EQ(alone("gemm-bf16", 500, {{"matrix_size", 4096}}), Status::not_tested);
  EXPECT_EQ(alone("gemm-bf16", 150, {{"matrix_size", 8192}, {"own_kernel", 1}}), Status::not_tested);
}

TEST_F(JudgedRun, ALoweredLimitCannotFailAFloor) {
  add_gpus(1);
  readings(0)["power_limit_watts"] = 350;
  readings(0)["power_default_limit_watts"] = 700;
  EXPECT_EQ(alone("gemm-bf16", 480, full_size), Status::warn);
}

TEST_F(JudgedRun, OnlyWhatCanSlowMemoryExcusesIt) {
  add_gpus(1);
  auto& processes = capture_.snapshots.front().gpus[0].processes;
  processes = {{.pid = 1, .type = "graphics", .memory_bytes = 22 * mebibyte}};
  readings(0)["power_limit_watts"] = 350;
  readings(0)["power_default_limit_watts"] = 700;
  EXPECT_EQ(alone("memory-triad", 1780), Status::fail);
  readings(0)["clock_event_reasons"] = 0x4;
  EXPECT_EQ(alone("memory-triad", 1780), Status::warn);
  readings(0)["clock_event_reasons"] = 0;
  processes[0].memory_bytes = 600 * mebibyte;
  EXPECT_EQ(alone("memory-triad", 1780), Status::warn);
}

TEST_F(JudgedRun, AModelWithNoHealthyValueFailsAtHalfOfItsBandwidth) {
  add_gpus(1, "Tesla T4", "10de:1eb8");
  EXPECT_EQ(alone("memory-triad", 240), Status::pass);
  EXPECT_EQ(alone("memory-triad", 200), Status::warn);
  EXPECT_EQ(alone("memory-triad", 120), Status::fail);
}

TEST_F(JudgedRun, HalfOfAModuleHasHalfOfItsPeak) {
  add_gpus(1, "AMD Instinct MI250X", "1002:740c");
  capture_.inventory.gpus[0].vendor = Vendor::amd;
  run_.devices[0].facts = DeviceFacts{.backend = "opencl", .memory_bytes = 64 * gibibyte};
  EXPECT_EQ(alone("memory-triad", 1300), Status::pass);
  EXPECT_EQ(alone("memory-triad", 900), Status::warn);
}

TEST_F(JudgedRun, ALowClockWithNoReasonWarns) {
  add_gpus(1, "NVIDIA GeForce RTX 4090", "10de:2684");
  readings(0)["clock_event_reasons"] = 0;
  readings(0)["core_clock_mhz"] = 2520;
  EXPECT_EQ(alone("fma-fp32", 81, {{"fp32_lanes", 16384}}), Status::pass);
  readings(0)["core_clock_mhz"] = 1900;
  EXPECT_EQ(alone("fma-fp32", 61, {{"fp32_lanes", 16384}}), Status::warn);
  readings(0)["clock_event_reasons"] = 0x4;
  EXPECT_EQ(alone("fma-fp32", 61, {{"fp32_lanes", 16384}}), Status::pass);
}

TEST_F(JudgedRun, ASlowGpuWithALockedClockIsToldToLiftTheLock) {
  add_gpus(1);
  readings(0)["busy_percent"] = 100;
  readings(0)["core_clock_max_mhz"] = 1980;
  readings(0)["clock_event_reasons"] = 0;
  const auto at_clock = [&](double mhz) {
    readings(0)["core_clock_mhz"] = mhz;
    alone("stress-gemm", 300, {{"matrix_size", 8192}, {"entry_bits", 16}});
    return judged("stress-gemm");
  };
  EXPECT_THAT(at_clock(1980).action, HasSubstr("have it replaced"));
  EXPECT_EQ(at_clock(705).status, Status::fail);
  EXPECT_EQ(at_clock(705).step, Step::fix_setting);
  EXPECT_THAT(at_clock(705).action, HasSubstr("-rgc"));
  EXPECT_FALSE(at_clock(705).needs_host);
  EXPECT_EQ(alone("fma-fp32", 10, {{"fp32_lanes", 16896}}), Status::fail);
  EXPECT_THAT(judged("fma-fp32").action, HasSubstr("have it replaced"));
}

TEST_F(JudgedRun, ALockedGpuThatOnlyItsPeersFailIsToldToLiftTheLock) {
  add_gpus(2);
  for (const int gpu : {0, 1}) {
    readings(gpu)["busy_percent"] = 100;
    readings(gpu)["core_clock_max_mhz"] = 1980;
    readings(gpu)["clock_event_reasons"] = 0;
    readings(gpu)["core_clock_mhz"] = gpu == 0 ? 705 : 1980;
  }
  measure(0, "stress-gemm", 300);
  measure(0, "fma-fp32", 23.5, {{"fp32_lanes", 16896}});
  measure(1, "fma-fp32", 65, {{"fp32_lanes", 16896}});
  EXPECT_EQ(judged("fma-fp32").status, Status::fail);
  EXPECT_THAT(judged("fma-fp32").action, HasSubstr("-rgc"));
}

TEST_F(JudgedRun, AHangInTheLibraryIsTheGpusOnlyIfAPeerRanIt) {
  add_gpus(2);
  measure(0, "gemm-bf16", 150, {{"own_kernel", 1}}).library_fault = Problem{Trouble::hang, "it hung"};
  EXPECT_EQ(judged("library-product").summary, "absent");
  Outcome& peer = measure(1, "gemm-bf16", 150, {{"own_kernel", 1}});
  EXPECT_EQ(judged("library-product").summary, "absent");
  peer.conditions = full_size;
  EXPECT_EQ(judged("library-product").status, Status::warn);
  capture_.inventory.gpus[1].name = "NVIDIA A100 80GB PCIe";
  capture_.inventory.gpus[1].pci_id = "10de:20b5";
  EXPECT_EQ(judged("library-product").summary, "absent");
}

TEST_F(JudgedRun, AnotherMakersFasterBoardFailsNoPeer) {
  add_gpus(2, "NVIDIA GeForce RTX 4090", "10de:2684");
  measure(0, "gemm-bf16", 160);
  measure(1, "gemm-bf16", 180);
  EXPECT_EQ(judged("gemm-bf16").status, Status::fail);
  capture_.inventory.gpus[0].pci_subsystem_id = "10de:167c";
  capture_.inventory.gpus[1].pci_subsystem_id = "1043:889c";
  EXPECT_EQ(judged("gemm-bf16").status, Status::warn);
}

TEST_F(JudgedRun, ChipsUnderAPowerCapMayDifferMore) {
  add_gpus(2, "Tesla T4", "10de:1eb8");
  const auto beside_peer = [&](double rate, double mhz, double reasons) {
    readings(0)["clock_event_reasons"] = reasons;
    readings(0)["core_clock_mhz"] = mhz;
    readings(1)["core_clock_mhz"] = 750;
    run_.workloads.clear();
    measure(0, "gemm-fp16", rate);
    measure(1, "gemm-fp16", 25);
    return judged("gemm-fp16").status;
  };
  EXPECT_EQ(beside_peer(22, 660, 0x4), Status::warn);
  EXPECT_EQ(beside_peer(22, 660, 0), Status::fail);
  EXPECT_EQ(beside_peer(22, 750, 0x4), Status::fail);
  EXPECT_EQ(beside_peer(20, 600, 0x4), Status::fail);
  EXPECT_EQ(beside_peer(22, 660, 0x24), Status::fail);

  beside_peer(22, 660, 0x4);
  std::vector<Snapshot>& during = run_.workloads.front().during;
  during.resize(20, capture_.snapshots.front());
  during[3].gpus[0].readings["clock_event_reasons"] = 0xC;
  EXPECT_EQ(judged("gemm-fp16").status, Status::warn) << "the bit showed while the clock changed";
  during[4].gpus[0].readings["clock_event_reasons"] = 0xC;
  EXPECT_EQ(judged("gemm-fp16").status, Status::fail);
}

TEST_F(JudgedRun, AnotherChipsBaselineIsNoCloserThanAPeerUnderAPowerCap) {
  add_gpus(1, "Tesla T4", "10de:1eb8");
  capture_.inventory.gpus[0].uuid = "GPU-a";
  readings(0)["clock_event_reasons"] = 0x4;
  readings(0)["core_clock_mhz"] = 750;
  alone("gemm-fp16", 25);
  const Capture baseline = judged_;
  readings(0)["core_clock_mhz"] = 660;
  EXPECT_EQ(alone("gemm-fp16", 22, {}, &baseline), Status::fail);
  capture_.inventory.gpus[0].uuid = "GPU-b";
  EXPECT_EQ(alone("gemm-fp16", 22, {}, &baseline), Status::warn);
}

TEST_F(JudgedRun, ABaselineOfAShorterLoadOrAnotherLibraryOnlyWarns) {
  add_gpus(1, "NVIDIA A100 80GB PCIe", "10de:20b5");
  run_.devices[0].facts->gemm_library = "cuBLASLt 12.8.4, /lib";
  alone("stress-gemm", 253, {{"load_seconds", 15}});
  const Capture baseline = judged_;
  EXPECT_EQ(alone("stress-gemm", 224, {{"load_seconds", 15}}, &baseline), Status::fail);
  EXPECT_EQ(alone("stress-gemm", 224, {{"load_seconds", 6000}}, &baseline), Status::warn);
  run_.devices[0].facts->gemm_library = "cuBLASLt 12.1.3, /lib";
  EXPECT_EQ(alone("stress-gemm", 224, {{"load_seconds", 15}}, &baseline), Status::warn);
}

PciHop hop_offering(const char* address, double generation) {
  return {address, "1000:c030", generation, 16, generation, 16, 0, 0, 0};
}

TEST_F(JudgedRun, ASwitchsSlowerUplinkSetsThePeak) {
  add_gpus(1);
  capture_.inventory.gpus[0].pci_address = "d";
  capture_.platform.pci_paths = {
      {.address = "d",
       .hops = {hop_offering("a", 5), hop_offering("b", 5), hop_offering("c", 5), hop_offering("d", 5)}}};
  EXPECT_EQ(alone("host-to-device", 27), Status::fail);
  capture_.platform.pci_paths[0].hops[0] = hop_offering("a", 4);
  EXPECT_EQ(alone("host-to-device", 27), Status::pass);
}

TEST_F(JudgedRun, LinkErrorsThatTheTestAddsWarn) {
  add_gpus(1);
  capture_.inventory.gpus[0].pci_address = "b";
  capture_.platform.pci_paths = {{.address = "b", .hops = {hop_offering("a", 5), hop_offering("b", 5)}}};
  for (const double added : {3, 400}) {
    Capture after = capture_;
    after.platform.pci_paths[0].hops[0].corrected_errors = added;
    const Findings findings = judge_test({capture_, run_, {}, expected_}, after);
    EXPECT_EQ(std::ranges::count(findings, "new-pcie-errors", &Finding::id), added > 100 ? 1 : 0);
  }
}

TEST_F(JudgedRun, AJobSeenAnywhereInTheStageCounts) {
  add_gpus(1);
  capture_.snapshots.front().time = Timestamp{};
  measure(0, "gemm-bf16", 400, full_size).during.clear();
  run_.stage_times = {{"compute", 5, 10}};
  Snapshot& later = capture_.snapshots.emplace_back(capture_.snapshots.front());
  later.gpus[0].processes = {{.pid = 1, .type = "compute"}, {.pid = 2, .type = "compute"}};
  later.time = Timestamp(std::chrono::seconds(7));
  EXPECT_EQ(judged("gemm-bf16").status, Status::not_tested);
  later.time = Timestamp(std::chrono::seconds(2));
  EXPECT_EQ(judged("gemm-bf16").status, Status::fail);
}

TEST_F(JudgedRun, ASliverOfTheMemoryIsNoPass) {
  add_gpus(1);
  measure(0, "memory-patterns", 0,
          {{"tested_bytes", 6 * gibibyte}, {"memory_bytes", 80 * gibibyte}, {"mostly_taken", 1}})
      .rate.reset();
  EXPECT_EQ(judged("memory-results").status, Status::not_tested);
}

TEST_F(JudgedRun, HeatIsComparedWithPeersOverTheLoadAndNotAtItsEnd) {
  add_gpus(4);
  const auto heat = [&](Snapshot& snapshot, double own_celsius, double peers_celsius, double peers_watts) {
    for (std::size_t gpu = 0; gpu < 4; ++gpu) {
      Readings& sample = snapshot.gpus[gpu].readings;
      sample["temperature_limit_celsius"] = 87;
      sample["temperature_celsius"] = gpu == 0 ? own_celsius : peers_celsius;
      sample["power_watts"] = gpu == 0 ? 690 : peers_watts;
    }
  };
  heat(capture_.snapshots.front(), 35, 35, 690);
  std::vector<Snapshot>& during = measure(0, "stress-gemm", 650).during;
  during.resize(20, capture_.snapshots.front());

  for (Snapshot& snapshot : during) heat(snapshot, 76, 74, 690);
  heat(during.back(), 76, 52, 120);
  EXPECT_EQ(judged("temperature").status, Status::pass) << "its peers finished first";
  heat(during[10], 511, 74, 690);
  EXPECT_EQ(judged("temperature").status, Status::pass) << "its sensor missed a reading";

  for (Snapshot& snapshot : during) heat(snapshot, 82, 55, 690);
  for (const std::size_t between_batches : {3U, 9U, 19U}) heat(during[between_batches], 62, 55, 70);
  EXPECT_THAT(judged("temperature").summary, HasSubstr("at 82 °C, while its peers stay at or below 55 °C"));
  during.back().gpus[0].readings["power_watts"] = Reason::failed;
  EXPECT_EQ(judged("temperature").status, Status::warn) << "its last power reading failed";
}

TEST_F(JudgedRun, AnInterruptedBurnIsJudgedSoFar) {
  add_gpus(1);
  sag(730, 500, 0x20);
  run_.workloads[0].problem = Problem{Trouble::interrupted};
  EXPECT_EQ(judged("stress-sag").status, Status::fail);
  EXPECT_THAT(judged("stress-results").summary, HasSubstr("For 19s"));
}

TEST_F(JudgedRun, AnUnlistedModelIsJudgedByItsLanesItsBusAndItsLink) {
  add_gpus(1, "NVIDIA X9", "10de:ffff");
  readings(0)["core_clock_mhz"] = 2000;
  readings(0)["pcie_generation_max"] = 4;
  readings(0)["pcie_width"] = 8;
  EXPECT_EQ(alone("fma-fp32", 39, {{"fp32_lanes", 10'000}}), Status::pass);
  EXPECT_EQ(alone("fma-fp32", 34, {{"fp32_lanes", 10'000}}), Status::warn);
  EXPECT_EQ(alone("fma-fp32", 28, {{"fp32_lanes", 10'000}}), Status::fail);
  EXPECT_EQ(alone("fma-fp32", 28), Status::not_tested);
  EXPECT_EQ(alone("memory-triad", 850, {{"bus_gb_per_second", 1000}}), Status::pass);
  EXPECT_EQ(alone("memory-triad", 600, {{"bus_gb_per_second", 1000}}), Status::warn);
  EXPECT_EQ(alone("host-to-device", 13), Status::pass);
  EXPECT_EQ(alone("host-to-device", 6), Status::warn);
}

TEST_F(JudgedRun, ASlotThatOffersLessIsHeldAgainstItself) {
  add_gpus(1);
  EXPECT_EQ(alone("host-to-device", 26), Status::fail);
  readings(0)["pcie_generation_max"] = 4;
  EXPECT_EQ(alone("host-to-device", 26), Status::pass);
}

TEST_F(JudgedRun, CopiesFromTheWrongSocketOnlyWarn) {
  add_gpus(2);
  capture_.inventory.system.numa_nodes = {{.id = 0}, {.id = 1}};
  run_.devices[1].is_bound = true;
  measure(0, "host-to-device", 35);
  measure(1, "host-to-device", 55);
  EXPECT_EQ(judged("host-to-device").status, Status::warn);
  run_.devices[0].is_bound = true;
  EXPECT_EQ(judged("host-to-device").status, Status::fail);
}

TEST_F(JudgedRun, AJobThatArrivesMidwayMakesALowFigureProveNothing) {
  add_gpus(1);
  capture_.snapshots.front().gpus[0].processes = {{.pid = 1, .type = "compute"}};
  EXPECT_EQ(alone("memory-triad", 1500), Status::fail);
  capture_.snapshots.front().gpus[0].processes.push_back({.pid = 2, .type = "compute"});
  EXPECT_EQ(alone("memory-triad", 1500), Status::not_tested);
  run_.required = {"bandwidth"};
  EXPECT_THAT(unmet_demands(run_, findings_), testing::ElementsAre(HasSubstr("bandwidth")));
  EXPECT_EQ(alone("memory-triad", 2950), Status::pass);
}

TEST_F(JudgedRun, ArraysThatFitTheCacheNeverPass) {
  add_gpus(1);
  EXPECT_EQ(alone("memory-triad", 5500, {{"in_cache", 1}}), Status::not_tested);
}

TEST_F(JudgedRun, TheSameGpuIsHeldCloserToItsBaselineThanAnother) {
  add_gpus(1);
  alone("gemm-tf32", 400);
  Capture baseline = judged_;
  EXPECT_EQ(alone("gemm-tf32", 385, {}, &baseline), Status::pass);
  EXPECT_EQ(alone("gemm-tf32", 376, {}, &baseline), Status::warn);
  EXPECT_EQ(alone("gemm-tf32", 350, {}, &baseline), Status::fail);
  EXPECT_EQ(alone("gemm-tf32", 80, {{"own_kernel", 1}}, &baseline), Status::not_tested);
  baseline.inventory.gpus[0].uuid = "GPU-other";
  EXPECT_EQ(alone("gemm-tf32", 376, {}, &baseline), Status::pass);
  baseline.inventory.gpus[0].pci_id = "10de:2335";
  EXPECT_EQ(alone("gemm-tf32", 300, {}, &baseline), Status::not_tested);
}

TEST_F(JudgedRun, SagUnderAPowerCapIsNormalAndSagFromHeatIsNot) {
  add_gpus(1, "NVIDIA A100 80GB PCIe", "10de:20b5");
  EXPECT_EQ(sag(253, 224, 0x4), Status::pass);
  EXPECT_EQ(sag(253, 224, 0x20), Status::warn);
  EXPECT_EQ(sag(253, 190, 0x20), Status::fail);
  EXPECT_EQ(sag(253, 190, 0x4), Status::warn);
}

TEST_F(JudgedRun, ADesktopCardMaySettleAtItsThermalLimit) {
  add_gpus(1, "NVIDIA GeForce RTX 4090", "10de:2684");
  EXPECT_EQ(sag(165, 130, 0x20), Status::warn);
}

TEST_F(JudgedRun, OneCorrectedErrorIsNoDegradation) {
  add_gpus(1);
  readings(0)["ecc_corrected_errors"] = 5000;
  capture_.snapshots.push_back(capture_.snapshots.front());
  measure(0, "memory-triad", 2970);
  capture_.snapshots.back().gpus[0].readings["ecc_corrected_errors"] = 5001;
  EXPECT_EQ(judged("new-memory-errors").status, Status::pass);
  capture_.snapshots.back().gpus[0].readings["ecc_corrected_errors"] = 5400;
  EXPECT_EQ(judged("new-memory-errors").status, Status::fail);
}

TEST_F(JudgedRun, ErrorCountersPassOnlyIfReadAtBothEnds) {
  add_gpus(1);
  readings(0)["remapped_rows_correctable"] = 0;
  capture_.snapshots.resize(3, capture_.snapshots.front());
  measure(0, "memory-triad", 2970);
  const auto status_with = [&](const std::array<Reading, 3>& counts) {
    for (std::size_t at = 0; at < counts.size(); ++at)
      capture_.snapshots[at].gpus[0].readings["ecc_uncorrected_errors"] = counts[at];
    return judged("new-memory-errors").status;
  };
  const Reading failed = Reason::failed;
  EXPECT_EQ(status_with({0.0, failed, 0.0}), Status::pass);
  EXPECT_EQ(status_with({0.0, 0.0, failed}), Status::not_tested);
  EXPECT_EQ(status_with({0.0, failed, failed}), Status::not_tested);
  EXPECT_EQ(status_with({failed, 0.0, 0.0}), Status::not_tested);
  EXPECT_EQ(status_with({0.0, 1.0, failed}), Status::fail);
}

TEST_F(JudgedRun, NoCardIsReturnedForWhatEveryCardDoes) {
  add_gpus(2);
  const Problem wrong{Trouble::wrong_result, "a product of small integers is not exact"};
  measure(0, "gemm-bf16", 700).problem = wrong;
  measure(1, "gemm-bf16", 700);
  EXPECT_EQ(judged("compute-results").step, Step::return_card);
  EXPECT_EQ(judged("gemm-bf16").summary, "absent");
  run_.workloads[1].problem = wrong;
  EXPECT_EQ(judged("compute-results").status, Status::fail);
  EXPECT_EQ(judged("compute-results").step, Step::inspect);
  for (Outcome& outcome : run_.workloads) outcome.workload = "gemm-fp8";
  EXPECT_EQ(judged("compute-results").status, Status::warn);
}

TEST_F(JudgedRun, AnInexactFp8ProductFailsOnceAPeersIsExact) {
  add_gpus(2);
  measure(0, "gemm-fp8", 1300).problem = {Trouble::wrong_result, "a product of small integers is not exact"};
  EXPECT_EQ(judged("compute-results").status, Status::warn);
  measure(1, "gemm-fp8", 1300);
  EXPECT_EQ(judged("compute-results").status, Status::fail);
  EXPECT_EQ(judged("compute-results").step, Step::return_card);
}

}  // namespace
}  // namespace gpuscope
