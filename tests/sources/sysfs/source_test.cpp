#include "sources/sysfs/source.hpp"

#include <gmock/gmock.h>

#include "support/sysfs_machine.hpp"

namespace gpuscope {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

class SysfsSourceTest : public testing::Test, public test::SysfsMachine {
 protected:
  std::string add_card(const std::string& address, const std::string& hwmon = "hwmon2") const {
    std::string card = add_drm_device({address, "1002:744c", "amdgpu"}, "renderD" + address.substr(5, 2));
    write_all(
        card,
        {{"gpu_busy_percent", "0"}, {"unique_id", "5eed"}, {"hwmon/" + hwmon + "/temp1_input", "41000"}});
    return card;
  }
};

TEST(SysfsFamilies, AreToldApartByIdsAndDriver) {
  const auto is_ours = [](Vendor vendor, const char* id, const char* driver) {
    return read_through_sysfs({.vendor = vendor, .pci_id = id, .kernel_driver = driver});
  };
  EXPECT_TRUE(is_ours(Vendor::amd, "1002:744c", "amdgpu"));
  EXPECT_TRUE(is_ours(Vendor::amd, "1002:6818", "radeon"));
  EXPECT_TRUE(is_ours(Vendor::intel, "8086:56a5", "i915"));
  EXPECT_TRUE(is_ours(Vendor::intel, "8086:e20b", "xe"));
  EXPECT_TRUE(is_ours(Vendor::google, "1ae0:0063", "vfio-pci"));
  EXPECT_TRUE(is_ours(Vendor::google, "1ac1:089a", ""));
  EXPECT_FALSE(is_ours(Vendor::amd, "1002:744c", "vfio-pci"));
  EXPECT_FALSE(is_ours(Vendor::intel, "8086:56a5", ""));
  EXPECT_FALSE(is_ours(Vendor::nvidia, "10de:2704", "nouveau"));
  EXPECT_FALSE(is_ours(Vendor::google, "1ae0:0042", "gve"));
}

TEST_F(SysfsSourceTest, ASleepingGpuIsNamedButNotTouched) {
  const std::string card = add_card("0000:03:00.0");
  write_all(card, {{"power/control", "auto"}, {"power/runtime_status", "suspended"}});
  add_process(70, "game");
  open_node(70, 5, "/dev/dri/renderD03");
  open_node(70, 6, "/dev/dri/renamed");
  add_card("0000:04:00.0");
  std::vector<std::unique_ptr<test::Tripwire>> wires;
  for (const std::string& file :
       {card + "gpu_busy_percent", card + "product_name", card + "gpu_metrics", card + "current_link_width",
        card + "max_link_width", std::string("proc/70/fdinfo/5"), std::string("proc/70/fdinfo/6")}) {
    wires.push_back(std::make_unique<test::Tripwire>(*this, file));
  }

  const SourceReport asleep = sample();
  EXPECT_EQ(asleep.samples[0].unavailable, Reason::asleep);
  EXPECT_THAT(asleep.gpus[0].name, testing::StartsWith("AMD"));
  EXPECT_EQ(asleep.gpus[0].uuid, "");
  EXPECT_EQ(asleep.samples[1].readings["temperature_celsius"], 41);
  for (const auto& wire : wires) EXPECT_FALSE(wire->was_opened());

  write(card + "power/runtime_status", "active\n");
  const SourceReport awake = sample();
  EXPECT_EQ(awake.samples[0].readings["temperature_celsius"], 41);
  EXPECT_EQ(awake.gpus[0].uuid, "5eed");
  for (const auto& wire : wires) EXPECT_TRUE(wire->was_opened());
}

TEST_F(SysfsSourceTest, AnIdleLaptopGpuIsLeftAloneSoThatItCanSleep) {
  const std::string card = add_card("0000:03:00.0");
  write_all(
      card,
      {{"power/control", "auto"}, {"power/runtime_status", "active"}, {"power/runtime_suspended_time", "9"}});
  EXPECT_FALSE(first_gpu().unavailable);
  EXPECT_FALSE(first_gpu(11s).unavailable);
  EXPECT_EQ(first_gpu().unavailable, Reason::asleep);
  EXPECT_FALSE(first_gpu(31s).unavailable);
}

TEST_F(SysfsSourceTest, ALostGpuHidesNoOtherAndIsPickedUpAgain) {
  const std::string card = add_card("0000:03:00.0");
  add_card("0000:04:00.0");
  sample();
  remove(card);
  const SourceReport without = sample();
  EXPECT_EQ(without.samples[0].unavailable, Reason::lost);
  EXPECT_EQ(without.samples[0].readings["temperature_celsius"], Reason::lost);
  EXPECT_EQ(without.gpus[0].uuid, "5eed");
  EXPECT_EQ(without.samples[1].readings["temperature_celsius"], 41);

  add_card("0000:03:00.0", "hwmon7");
  EXPECT_EQ(first_gpu().readings["temperature_celsius"], 41);
}

TEST_F(SysfsSourceTest, FollowsHwmonThroughAReloadBetweenTwoSamples) {
  const std::string card = add_card("0000:03:00.0");
  sample();
  remove(card + "hwmon");
  EXPECT_EQ(first_gpu().readings["temperature_celsius"], Reason::unsupported);
  write(card + "hwmon/hwmon9/temp1_input", "52000\n");
  EXPECT_EQ(first_gpu().readings["temperature_celsius"], 52);
  remove(card + "hwmon");
  write(card + "hwmon/hwmon10/temp1_input", "53000\n");
  EXPECT_EQ(first_gpu().readings["temperature_celsius"], 53);
}

TEST_F(SysfsSourceTest, AGpuThatItsDriverLetGoIsLost) {
  add_card("0000:03:00.0");
  sample();
  add_pci_device({"0000:03:00.0", "1002:744c", "vfio-pci"});
  const GpuSample gpu = first_gpu();
  EXPECT_EQ(gpu.unavailable, Reason::lost);
  EXPECT_THAT(gpu.note, HasSubstr("amdgpu"));
}

TEST_F(SysfsSourceTest, AGpuThatReadsAsAllOnesIsLost) {
  write_all(add_card("0000:03:00.0"), {{"current_link_speed", "Unknown"}, {"current_link_width", "63"}});
  EXPECT_EQ(first_gpu().unavailable, Reason::lost);
}

TEST_F(SysfsSourceTest, OneFailedReadIsOneFigureAndAllAreTheGpu) {
  const std::string card = add_card("0000:03:00.0");
  write(card + "mem_info_vram_total", "1024\n");
  break_file(card + "gpu_busy_percent");
  const GpuSample partly = first_gpu();
  EXPECT_FALSE(partly.unavailable);
  test::expect_figures(partly.readings, {{"busy_percent", Reason::failed}, {"temperature_celsius", 41}});

  break_file(card + "hwmon/hwmon2/temp1_input");
  const GpuSample wholly = first_gpu();
  EXPECT_EQ(wholly.unavailable, Reason::failed);
  EXPECT_EQ(wholly.readings["memory_total_bytes"], Reason::failed);
  EXPECT_THAT(wholly.note, HasSubstr("Every read"));

  remove(card + "gpu_busy_percent");
  write(card + "gpu_busy_percent", "9\n");
  EXPECT_EQ(first_gpu().readings["busy_percent"], 9);
}

TEST_F(SysfsSourceTest, ReadsLimitsSeldomButFollowsThem) {
  const std::string cap = add_card("0000:03:00.0") + "hwmon/hwmon2/power1_cap";
  write(cap, "300000000\n");
  sample();
  write(cap, "250000000\n");
  EXPECT_EQ(first_gpu().readings["power_limit_watts"], 300);
  EXPECT_EQ(first_gpu(10s).readings["power_limit_watts"], 250);
}

}  // namespace
}  // namespace gpuscope
