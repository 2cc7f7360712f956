#include "sources/drm/clients.hpp"

#include <filesystem>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "support/sysfs_machine.hpp"

namespace gpuscope {
namespace {

using namespace std::chrono_literals;

class DrmClientsTest : public testing::Test, protected test::SysfsMachine {
 protected:
  DrmClientsTest() {
    add_drm_device({"0000:03:00.0", "8086:56a5", "i915"});
    add_process(1, "systemd");
    add_process(20, "ffmpeg");
    add_process(30, "blender");
  }

  void set_client(int pid, int descriptor, int id, const std::string& lines,
                  const std::string& node = "renderD128", const std::string& address = "0000:03:00.0") const {
    open_node(pid, descriptor, "/dev/dri/" + node,
              fmt::format("drm-driver:\ti915\ndrm-pdev:\t{}\ndrm-client-id:\t{}\n{}", address, id, lines));
  }

  static std::string render_ms(int milliseconds) {
    return fmt::format("drm-resident-local0:\t1 MiB\ndrm-engine-render:\t{}000000 ns\n", milliseconds);
  }
};

TEST_F(DrmClientsTest, AClientWithSeveralDescriptorsCountsOnceAndNotForSystemd) {
  const auto set_all = [&](int milliseconds) {
    for (const int pid : {1, 20, 30}) {
      for (const int descriptor : {5, 6}) set_client(pid, descriptor, 8, render_ms(milliseconds));
    }
  };
  set_all(0);
  const SourceReport first = sample();
  EXPECT_TRUE(first.wants_second_sample);
  EXPECT_EQ(first.samples[0].processes.at(0).busy_percent, Reason::stale);
  set_all(50);
  const GpuSample gpu = first_gpu(200ms);
  ASSERT_EQ(gpu.processes.size(), 1U);
  EXPECT_EQ(gpu.processes[0].name, "ffmpeg");
  EXPECT_EQ(gpu.processes[0].memory_bytes, mebibyte);
  EXPECT_EQ(gpu.processes[0].busy_percent, 25);
  EXPECT_EQ(gpu.readings["busy_percent"], 25);
  EXPECT_EQ(gpu.processes_missing, std::nullopt);
}

TEST_F(DrmClientsTest, OneClientIdOnTwoGpusIsTwoClients) {
  add_drm_device({"0000:04:00.0", "8086:56a5", "i915"}, "renderD129");
  set_client(20, 5, 8, "drm-resident-local0:\t1 KiB\n");
  set_client(20, 6, 8, "drm-resident-local0:\t2 KiB\n", "renderD129", "0000:04:00.0");
  const SourceReport report = sample();
  EXPECT_EQ(report.samples[0].processes.at(0).memory_bytes, 1024);
  EXPECT_EQ(report.samples[1].processes.at(0).memory_bytes, 2048);
  EXPECT_FALSE(report.wants_second_sample);
}

TEST_F(DrmClientsTest, TheGpuIsAsBusyAsItsBusiestEngine) {
  const auto engines = [](int render, int video) {
    return fmt::format("{}drm-engine-video:\t{}000000 ns\ndrm-engine-capacity-video:\t2\n", render_ms(render),
                       video);
  };
  set_client(20, 5, 1, engines(0, 0));
  set_client(30, 5, 2, engines(0, 0));
  set_client(30, 6, 3, engines(0, 0));
  sample();
  set_client(20, 5, 1, engines(100, 800));
  set_client(30, 5, 2, engines(200, 0));
  set_client(30, 6, 3, engines(300, 0));
  const GpuSample gpu = first_gpu();
  EXPECT_EQ(gpu.processes.at(0).busy_percent, 40);
  EXPECT_EQ(gpu.processes.at(1).busy_percent, 50);
  EXPECT_EQ(gpu.processes.at(1).memory_bytes, 2 * mebibyte);
  EXPECT_EQ(gpu.readings["busy_percent"], 60);
}

TEST_F(DrmClientsTest, ACounterThatStepsBackMustCatchUp) {
  std::vector<Reading> busy;
  for (const int milliseconds : {500, 300, 600, 9000}) {
    set_client(20, 5, 1, render_ms(milliseconds));
    busy.push_back(first_gpu().processes.at(0).busy_percent);
  }
  EXPECT_THAT(busy, testing::ElementsAre(Reading(Reason::stale), 0.0, 10.0, 100.0));
}

TEST_F(DrmClientsTest, CyclesAreAShareOfTheTotalCycles) {
  const auto busy_at = [&](int cycles, int total) {
    set_client(20, 5, 1,
               fmt::format("drm-cycles-ccs:\t{}\ndrm-total-cycles-ccs:\t{}\ndrm-engine-capacity-ccs:\t4\n",
                           cycles, total));
    return first_gpu(3s).processes.at(0).busy_percent;
  };
  EXPECT_EQ(busy_at(100, 5000), Reason::stale);
  EXPECT_EQ(busy_at(1300, 6000), 30);
  EXPECT_EQ(busy_at(1300, 6000), Reason::stale);
}

TEST_F(DrmClientsTest, AnEngineThatAppearsStartedFromZero) {
  set_client(20, 5, 1, "");
  sample();
  set_client(20, 5, 1, "drm-engine-gfx:\t250000000 ns\n");
  const Process process = first_gpu().processes.at(0);
  EXPECT_EQ(process.busy_percent, 25);
  EXPECT_EQ(process.type, "graphics");
}

TEST_F(DrmClientsTest, FindsNewClientsEveryFewSecondsAndDropsClosedOnesAtOnce) {
  sample();
  set_client(20, 5, 1, render_ms(0));
  EXPECT_EQ(first_gpu().processes.size(), 0U);
  EXPECT_EQ(first_gpu(4s).processes.size(), 1U);
  open_node(20, 5, "/etc/hosts");
  const GpuSample gpu = first_gpu();
  EXPECT_EQ(gpu.processes.size(), 0U);
  EXPECT_EQ(gpu.processes_missing, std::nullopt);
}

TEST_F(DrmClientsTest, ARenamedNodeIsPlacedByItsFdinfo) {
  set_client(20, 5, 1, render_ms(0), "renderD200");
  EXPECT_EQ(first_gpu().processes.size(), 1U);
}

TEST_F(DrmClientsTest, AnOldKernelWritesNoStatistics) {
  open_node(20, 5, "/dev/dri/renderD128");
  EXPECT_EQ(first_gpu().processes_missing, Reason::unsupported);
}

TEST_F(DrmClientsTest, HiddenProcessesMakeTheListIncomplete) {
  remove("proc/1");
  link("proc/self", "20");
  set_client(20, 5, 1, render_ms(0));
  const GpuSample gpu = first_gpu();
  EXPECT_EQ(gpu.processes.size(), 1U);
  EXPECT_EQ(gpu.processes_missing, Reason::denied);
}

TEST_F(DrmClientsTest, SoDoProcessesThatMayNotBeLookedInto) {
  namespace fs = std::filesystem;
  fs::permissions(path("proc/30/fd"), fs::perms::none);
  const bool enforced = root().list("proc/30/fd").empty();
  const GpuSample gpu = first_gpu();
  fs::permissions(path("proc/30/fd"), fs::perms::owner_all);
  if (!enforced) GTEST_SKIP() << "root may read every folder";
  EXPECT_EQ(gpu.processes_missing, Reason::denied);
}

}  // namespace
}  // namespace gpuscope
