#include <gmock/gmock.h>

#include "sources/sysfs/source.hpp"
#include "support/sysfs_machine.hpp"

namespace gpuscope {
namespace {

class TpuTest : public testing::Test, protected test::SysfsMachine {
 protected:
  std::string add_coral() const {
    std::string apex = add_pci_device({"0000:02:00.0", "1ac1:089a", "apex", "88000"}) + "apex/apex_0/";
    write_all(apex, {{"status", "ALIVE"},
                     {"temp", "48550"},
                     {"trip_point0_temp", "84800"},
                     {"is_device_owned", "1"},
                     {"device_owner", "55"}});
    return apex;
  }
};

TEST_F(TpuTest, ACloudTpuIsOwnedThroughItsVfioGroup) {
  const std::string first = add_pci_device({"0000:00:04.0", "1ae0:0063", "vfio-pci", "ff0000"});
  const std::string second = add_pci_device({"0000:00:05.0", "1ae0:0063", "vfio-pci", "ff0000"});
  link(first + "iommu_group", "../../../kernel/iommu_groups/1");
  link(second + "iommu_group", "../../../kernel/iommu_groups/10");
  write_all(first, {{"power/control", "auto"}, {"power/runtime_status", "suspended"}});
  add_process(77, "python3");
  open_node(77, 8, "/dev/vfio/vfio");
  open_node(77, 9, "/dev/vfio/10");
  const SourceReport report = sample();
  EXPECT_EQ(report.gpus[0].name, "Google TPU v5e");
  test::expect_only_figures(report.samples[0].readings, {{"memory_total_bytes", 16 * gibibyte}});
  EXPECT_EQ(report.samples[0].processes.size(), 0U);
  EXPECT_EQ(report.samples[0].processes_missing, std::nullopt);
  EXPECT_EQ(report.samples[1].processes.at(0).name, "python3");
  EXPECT_FALSE(report.wants_second_sample);
}

TEST_F(TpuTest, AV3IsToldFromAV2AndOwnedThroughItsAccelNode) {
  write(add_pci_device({"0000:00:04.0", "1ae0:0027", ""}) + "uevent",
        "PCI_CLASS=FF0000\nPCI_ID=1AE0:0027\nPCI_SUBSYS_ID=1AE0:004F\n");
  link("sys/class/accel/accel2/device", "../../../0000:00:04.0");
  add_process(77, "python3");
  open_node(77, 9, "/dev/accel2");
  const SourceReport report = sample();
  EXPECT_EQ(report.gpus[0].name, "Google TPU v3");
  EXPECT_EQ(report.samples[0].readings["memory_total_bytes"], 32 * gibibyte);
  EXPECT_EQ(report.samples[0].processes.at(0).pid, 77);
}

TEST_F(TpuTest, TheTwoFunctionsOfA7xShareTheChipsMemory) {
  add_pci_device({"0000:c0:00.0", "1ae0:0076", "vfio-pci", "ff0000"});
  add_pci_device({"0000:c0:00.1", "1ae0:0076", "vfio-pci", "ff0000"});
  const SourceReport report = sample();
  ASSERT_EQ(report.samples.size(), 2U);
  for (const GpuSample& half : report.samples) {
    EXPECT_EQ(half.readings["memory_total_bytes"], 96 * gibibyte);
    EXPECT_EQ(half.processes_missing, Reason::unsupported);
  }
}

TEST_F(TpuTest, ACoralHasATemperatureAndAnOwner) {
  const std::string apex = add_coral();
  add_process(55, "frigate");
  const GpuSample owned = first_gpu();
  test::expect_only_figures(owned.readings,
                            {{"temperature_celsius", 48.55}, {"temperature_limit_celsius", 84.8}});
  EXPECT_EQ(owned.processes.at(0).name, "frigate");
  write(apex + "is_device_owned", "0\n");
  EXPECT_EQ(first_gpu().processes.size(), 0U);
}

TEST_F(TpuTest, ACoralThatFailsSaysHow) {
  const std::string apex = add_coral();
  write(apex + "temp", "-89700\n");
  EXPECT_EQ(first_gpu().unavailable, Reason::failed);
  write(apex + "status", "DEAD\n");
  EXPECT_THAT(first_gpu().note, testing::HasSubstr("DEAD"));
  remove(apex);
  const GpuSample driverless = first_gpu();
  EXPECT_EQ(driverless.unavailable, Reason::unsupported);
  EXPECT_THAT(driverless.note, testing::HasSubstr("apex"));
}

TEST_F(TpuTest, AUsbCoralIsListedUnderEitherOfItsIds) {
  write_all("sys/bus/usb/devices/1-4/", {{"idVendor", "18d1"}, {"idProduct", "4ee7"}});  // a phone
  EXPECT_FALSE(has_platform_accelerators(root()));
  const std::string port = "sys/bus/usb/devices/2-1/";
  write_all(port, {{"idVendor", "1a6e"}, {"idProduct", "089a"}});
  EXPECT_TRUE(has_platform_accelerators(root()));
  const SourceReport report = sample();
  ASSERT_EQ(report.gpus.size(), 1U);
  EXPECT_EQ(report.gpus[0].vendor, Vendor::google);
  EXPECT_EQ(report.samples[0].unavailable, Reason::unsupported);
  write_all(port, {{"idVendor", "18d1"}, {"idProduct", "9302"}});
  EXPECT_EQ(first_gpu().unavailable, Reason::unsupported);
  remove(port);
  EXPECT_EQ(first_gpu().unavailable, Reason::lost);
}

}  // namespace
}  // namespace gpuscope
