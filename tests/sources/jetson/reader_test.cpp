#include <gmock/gmock.h>

#include "sources/sysfs/source.hpp"
#include "support/sysfs_machine.hpp"

namespace gpuscope {
namespace {

using namespace std::string_literals;

class JetsonTest : public testing::Test, protected test::SysfsMachine {
 protected:
  std::string add_devfreq(const std::string& name, const std::string& compatible) const {
    std::string folder = "sys/class/devfreq/17000000." + name + "/";
    write(folder + "device/of_node/name", name + '\0');
    write(folder + "device/of_node/compatible", compatible + '\0');
    return folder;
  }
};

TEST_F(JetsonTest, OtherDevfreqDevicesAreNotJetsonGpus) {
  write(add_devfreq("gpu", "rockchip,rk3588-mali") + "device/load", "0\n");
  add_devfreq("vic", "nvidia,tegra234-vic");
  EXPECT_FALSE(has_platform_accelerators(root()));
}

TEST_F(JetsonTest, ReadsAnOrin) {
  const std::string gpu = add_devfreq("gpu", "nvidia,ga10b");
  write_all(gpu, {{"device/load", "437"},
                  {"cur_freq", "612000000"},
                  {"max_freq", "612000000"},
                  {"available_frequencies", "306000000 612000000 1300500000"}});
  write_all("sys/class/thermal/", {{"thermal_zone0/type", "cpu-thermal"},
                                   {"thermal_zone0/temp", "60000"},
                                   {"thermal_zone1/type", "gpu-thermal"},
                                   {"thermal_zone1/temp", "47500"}});
  write("sys/firmware/devicetree/base/model", "Jetson AGX Orin\0"s);
  write("proc/meminfo", "MemTotal: 8 kB\nMemAvailable: 6 kB\n");
  EXPECT_TRUE(has_platform_accelerators(root()));
  const SourceReport report = sample();
  EXPECT_THAT(report.gpus,
              testing::ElementsAre(
                  Gpu{.vendor = Vendor::nvidia, .name = "NVIDIA Jetson AGX Orin", .unified_memory = true}));
  test::expect_only_figures(report.samples.at(0).readings, {{"busy_percent", 43.7},
                                                            {"core_clock_mhz", 612},
                                                            {"core_clock_max_mhz", 1300.5},
                                                            {"temperature_celsius", 47.5},
                                                            {"memory_total_bytes", 8192},
                                                            {"memory_used_bytes", 2048},
                                                            {"memory_free_bytes", 6144}});
  EXPECT_EQ(report.samples[0].processes_missing, Reason::unsupported);

  write("sys/class/thermal/thermal_zone1/temp", "-256000\n");
  EXPECT_EQ(first_gpu().readings["temperature_celsius"], Reason::asleep);
}

}  // namespace
}  // namespace gpuscope
