#include <gmock/gmock.h>

#include "formats/import/smi/reading.hpp"

namespace gpuscope::test {
namespace {

TEST(AmdTools, EveryLayoutGivesTheSameReadings) {
  for (
      const std::string_view text :
      {R"j({"card1": {"Temperature (Sensor junction) (C)": "61.0", "GPU use (%)": "93", "Current Socket Graphics Package Power (W)": "512.0"}})j",
       "device,Temperature (Sensor junction) (C),Current Socket Graphics Package Power (W),GPU use "
       "(%)\ncard1,61.0,512.0,93\n",
       "GPU[1]\t\t: Temperature (Sensor edge) (C): N/A\nGPU[1]\t\t: Temperature (Sensor junction) (C): 61.0\n"
       "GPU[1]\t\t: Current Socket Graphics Package Power (W): 512.0\nGPU[1]\t\t: GPU use (%): 93\n",
       "Device  Node  IDs           Temp        Power     Partitions          SCLK     MCLK    Fan  Perf  "
       "PwrCap  VRAM%  GPU%\n"
       "              (DID,  GUID)  (Junction)  (Socket)  (Mem, Compute, ID)\n==========\n"
       "1       3     0x74a1, 4000  61.0°C      512.0W    NPS1, SPX, 0        2100Mhz  900Mhz  0%   auto  "
       "750.0W  10%    93%\n",
       "GPU  Temp   AvgPwr  SCLK    MCLK     Fan  Perf  PwrCap  VRAM%  GPU%\n1    61.0c  512.0W  800Mhz  "
       "1600Mhz  0%   auto  560.0W    0%   93%\n",
       "GPU: 1\n    USAGE:\n        GFX_ACTIVITY: 93 %\n    POWER:\n        SOCKET_POWER: 512 W\n"
       "    TEMPERATURE:\n        EDGE: N/A\n        HOTSPOT: 61 °C\n",
       R"({"gpu_data": [{"gpu": 1, "usage": {"gfx_activity": {"value": 93, "unit": "%"}}, "power": {"socket_power": {"value": 512, "unit": "W"}}, "temperature": {"edge": "N/A", "hotspot": {"value": 61, "unit": "C"}}}]})",
       R"([{"gpu": 1, "power_usage": {"value": 512, "unit": "W"}, "hotspot_temperature": 61, "gfx": 93}])",
       "gpu,gfx_activity,vcn_activity,socket_power,edge,hotspot,mem\n1,93,\"[0, 0]\",512,N/A,61,48\n",
       "GPU  POWER   GPU_T   GFX%   ENC%      VRAM_USAGE\n  1  512 W   61 °C   93 %    N/A    0.5/  8.0 GB\n",
       "| AMD-SMI 26.0.0      amdgpu version: 6.14.1  ROCm version: 7.0.0    |\n"
       "| 0000:09:00.0    AMD Instinct MI300X | 4 %      61 °C   0       512/750 W |\n"
       "|   1       1       3        SPX/NPS1 | 93 %       N/A      283/196592 MB |\n+-----+\n"}) {
    SCOPED_TRACE(text);
    const Capture capture = smi_capture(text);
    EXPECT_FALSE(is_cut(capture));
    EXPECT_EQ(capture.inventory.gpus.at(0).index, 1);
    EXPECT_EQ(capture.inventory.gpus[0].vendor, Vendor::amd);
    EXPECT_EQ(readings_of(capture)["temperature_celsius"], Reading(61));
    EXPECT_EQ(readings_of(capture)["power_watts"], Reading(512));
    EXPECT_EQ(readings_of(capture)["busy_percent"], Reading(93));
  }
}

TEST(AmdSmi, JoinsStaticAndMetricAndKeepsTheLimitFromTheDraw) {
  const Capture capture = smi_capture(R"(CPU: 0
    LIMIT:
        SOCKET_POWER: 280 W
GPU: 0
    ASIC:
        MARKET_NAME: AMD Instinct MI300X
        DEVICE_ID: 0x74a1
    BUS:
        BDF: 0000:0C:00.0
        MAX_PCIE_WIDTH: 16
    LIMIT:
        SOCKET_POWER: 750 W
        SLOWDOWN_HOTSPOT_TEMPERATURE: 100 °C
    DRIVER:
        VERSION: 6.10.5

GPU: 0
    POWER:
        SOCKET_POWER: 140 W
        GFX_VOLTAGE: N/A mV
    PCIE:
        WIDTH: 8
        SPEED: 32 GT/s
    ECC:
        TOTAL_UNCORRECTABLE_COUNT: 2
    MEM_USAGE:
        TOTAL_VRAM: 196592 MB
)");
  EXPECT_EQ(capture.inventory.gpus.at(0).pci_id, "1002:74a1");
  EXPECT_EQ(capture.inventory.gpus[0].pci_address, "0000:0c:00.0");
  EXPECT_EQ(capture.inventory.software.amdgpu_driver, "6.10.5");
  const Readings& readings = readings_of(capture);
  EXPECT_EQ(readings["power_watts"], Reading(140));
  EXPECT_EQ(readings["power_limit_watts"], Reading(750));
  EXPECT_EQ(readings["hotspot_temperature_limit_celsius"], Reading(100));
  EXPECT_EQ(readings["voltage_volts"], Reading(Reason::unsupported));
  EXPECT_EQ(readings["pcie_width"], Reading(8));
  EXPECT_EQ(readings["pcie_generation"], Reading(5));
  EXPECT_EQ(readings["ecc_uncorrected_errors"], Reading(2));
  EXPECT_EQ(readings["memory_total_bytes"], Reading(196592 * mebibyte));
  const Capture csv = smi_capture("gpu,max_power,min_power,socket_power\n0,750,0,700\n");
  EXPECT_EQ(readings_of(csv)["power_limit_watts"], Reading(700));
  EXPECT_FALSE(readings_of(csv)["power_watts"]);
}

TEST(AmdSmi, ReadsBothSidesOfAPair) {
  const Capture capture = smi_capture("GPU  GPU_T      VRAM_USAGE\n  0  40 °C    0.5/  8.0 GB\n");
  EXPECT_EQ(readings_of(capture)["memory_used_bytes"], Reading(gibibyte / 2));
  EXPECT_EQ(readings_of(capture)["memory_total_bytes"], Reading(8 * gibibyte));
}

TEST(RocmSmi, SumsTheRasBlocksOfEachGpu) {
  const Capture capture = smi_capture(
      "GPU[0]: \tRAS INFO\n  Block  Status  Correctable Error  Uncorrectable Error\n"
      "  UMC  ENABLED  4  0\n  GFX  ENABLED  1  0\n  DF  DISABLED\n"
      "GPU[1]: \tRAS INFO\n  UMC  ENABLED  0  3\n");
  EXPECT_EQ(readings_of(capture, 0)["ecc_corrected_errors"], Reading(5));
  EXPECT_EQ(readings_of(capture, 0)["ecc_uncorrected_errors"], Reading(0));
  EXPECT_EQ(readings_of(capture, 1)["ecc_uncorrected_errors"], Reading(3));
}

TEST(RocmSmi, ReadsNoValueThatWasCut) {
  const std::string text =
      "==== ROCm System Management Interface ====\nGPU[0]\t\t: sclk clock level: 1: (1700Mhz)\n"
      "GPU[0]\t\t: VRAM Total Memory (B): 68702699520\n==== End of ROCm SMI Log ====\n";
  expect_cuts_to_keep_values(text);
  EXPECT_EQ(readings_of(smi_capture(text))["core_clock_mhz"], Reading(1700));
  EXPECT_TRUE(is_cut(smi_capture(text.substr(0, text.find("699")))));
  expect_cuts_to_keep_values(R"j({"card0": {"GPU use (%)": "100", "PCIe Replay Count": "25"}})j");
}

}  // namespace
}  // namespace gpuscope::test
