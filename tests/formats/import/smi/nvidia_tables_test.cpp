#include <fmt/core.h>
#include <gmock/gmock.h>

#include "formats/import/smi/reading.hpp"

namespace gpuscope::test {
namespace {

constexpr std::string_view new_table =
    R"(+---------------------------------------------------------------------------------+
| NVIDIA-SMI 570.10.01      Driver Version: 570.10.01      CUDA Version: 12.8     |
|=================================+========================+======================|
|   0  NVIDIA A30             On  |   00000000:1B:00.0 Off |                   On |
| N/A   47C    P0     32W /  165W |      50MiB /  24576MiB |     N/A      Default |
|                                 |                        |              Enabled |
+---------------------------------+------------------------+----------------------+
|   1  NVIDIA A30             Off |   00000000:2B:00.0 Off |                   3* |
|ERR!   51C   P12    N/A  /  N/A  |                    N/A |     88%   E. Process |
|                                 |                        |             Disabled |
+---------------------------------+------------------------+----------------------+
|   2  ERR!                   On  |   00000000:3B:00.0 Off |                 ERR! |
|ERR!  ERR! ERR!      ERR! / ERR! |       0MiB /  24576MiB |    ERR!      Default |
|                                 |                        |                 ERR! |
+---------------------------------+------------------------+----------------------+

+---------------------------------------------------------------------------------+
| MIG devices:                                                                    |
|==================+==========================+===========+=======================|
|  0    2   0   0  |      25MiB / 11968MiB    | 28      0 |  2   0    2    0    0 |
|                  |         0MiB / 16383MiB  |           |                       |
+------------------+--------------------------+-----------+-----------------------+

+---------------------------------------------------------------------------------+
| Processes:                                                                      |
|=================================================================================|
|    0    2    0       4321      C   python train.py                        20MiB |
|    1   N/A  N/A       987    C+G   ...\app\viewer.exe                       N/A |
+---------------------------------------------------------------------------------+
)";

TEST(NvidiaTable, ReadsGpusMigDevicesAndProcesses) {
  const Capture capture = smi_capture(new_table);
  EXPECT_FALSE(is_cut(capture));
  EXPECT_TRUE(capture.inventory.lists_all_gpus);
  EXPECT_EQ(capture.inventory.software.cuda_driver, "12.8");
  EXPECT_EQ(capture.inventory.gpus.at(0).name, "NVIDIA A30");
  EXPECT_EQ(readings_of(capture)["power_limit_watts"], Reading(165));
  EXPECT_EQ(readings_of(capture)["mig_enabled"], Reading(1));
  EXPECT_FALSE(readings_of(capture)["ecc_uncorrected_errors"]);
  EXPECT_EQ(readings_of(capture, 1)["ecc_uncorrected_errors"], Reading(3));
  EXPECT_EQ(readings_of(capture, 1)["ecc_pending_enabled"], Reading(0));
  EXPECT_EQ(readings_of(capture, 1)["fan_percent"], Reading(Reason::failed));
  EXPECT_EQ(readings_of(capture, 1)["busy_percent"], Reading(88));
  const auto& samples = capture.latest().gpus;
  EXPECT_EQ(samples[0].mig_instances.at(0).sm_count, Reading(28));
  EXPECT_EQ(samples[0].processes.at(0).mig_instance, 2);
  EXPECT_EQ(samples[1].processes.at(0).name, "viewer.exe");
  EXPECT_EQ(samples[1].unavailable, std::nullopt);
  EXPECT_EQ(samples.at(2).unavailable, Reason::failed);
}

TEST(NvidiaTable, ReadsTheOldLayout) {
  const Capture capture =
      smi_capture(R"(| NVIDIA-SMI 390.10                 Driver Version: 390.10                    |
|   0  Tesla K80           Off  | 0000:04:00.0     Off |                  Off |
| N/A   35C    P8    27W / 149W |    600MiB / 11441MiB |      4%      Default |
+-------------------------------+----------------------+----------------------+
| Processes:                                                       GPU Memory |
|    0      2211      G   /usr/lib/xorg/Xorg                           590MiB |
+-----------------------------------------------------------------------------+
)");
  EXPECT_EQ(readings_of(capture)["ecc_enabled"], Reading(0));
  EXPECT_EQ(readings_of(capture)["memory_used_bytes"], Reading(600 * mebibyte));
  EXPECT_EQ(capture.latest().gpus[0].processes.at(0).type, "graphics");
}

TEST(NvidiaTable, ACutOneMayLackGpus) {
  expect_cuts_to_keep_values(new_table);
  const Capture capture = smi_capture(new_table.substr(0, new_table.find("88%")));
  EXPECT_TRUE(is_cut(capture));
  EXPECT_FALSE(capture.inventory.lists_all_gpus);
}

TEST(NvidiaDmon, ReadsRoundsWithTheirTimes) {
  const std::string head =
      "#Date       Time        gpu    pwr  gtemp     sm     fb\n#YYYYMMDD   HH:MM:SS    Idx      W      C    "
      "  %     MB\n"
      " 20260302   10:00:00      0    310     64      -  12000\n 20260302   10:00:00      1     70     33    "
      "  0   1024\n";
  const Capture capture = smi_capture(head +
                                      " 20260302   10:00:01      0    320     65      -  12000\n 20260302   "
                                      "10:00:01      1     71     33      0   10");
  EXPECT_TRUE(is_cut(capture));
  EXPECT_EQ(format_timestamp(capture.latest().time.value()), "2026-03-02T10:00:01Z");
  EXPECT_EQ(readings_of(capture)["power_watts"], Reading(320));
  EXPECT_FALSE(readings_of(capture)["busy_percent"]);
  EXPECT_EQ(readings_of(capture, 1)["memory_used_bytes"], Reading(gibibyte));
  EXPECT_FALSE(try_smi_text("# gpu  pid  type  sm\n    0  12   C   50\n"));
}

TEST(NvidiaNvlink, CountsLinksAndTheirErrors) {
  const std::string gpu = "GPU 3: NVIDIA RTX A6000 (UUID: GPU-3)\n";
  const Capture capture =
      smi_capture(gpu + "\t Link 0: 14.062 GB/s\n\t Link 1: <inactive>\n" + gpu +
                  "\t Link 0: Replay Errors: 5\n\t Link 0: Recovery Errors: 1\n\t Link 1: CRC Errors: 7\n");
  EXPECT_EQ(capture.inventory.gpus.at(0).index, 3);
  EXPECT_EQ(readings_of(capture)["nvlink_links"], Reading(2));
  EXPECT_EQ(readings_of(capture)["nvlink_links_active"], Reading(1));
  EXPECT_EQ(readings_of(capture)["nvlink_errors"], Reading(12));
  EXPECT_EQ(readings_of(capture)["nvlink_recoveries"], Reading(1));
}

TEST(NvidiaNvlink, LinksThatWereCutOffAreNotDown) {
  std::string text;
  for (int gpu = 0; gpu < 2; ++gpu) {
    text += fmt::format("GPU {0}: NVIDIA A100-SXM4-80GB (UUID: GPU-{0})\n", gpu);
    for (int link = 0; link < 12; ++link) text += fmt::format("\t Link {}: 25 GB/s\n", link);
  }
  expect_cuts_to_keep_values(text);
  EXPECT_TRUE(is_cut(smi_capture(text.substr(0, text.size() - 40))));
}

TEST(NvidiaTopology, CountsLinksThroughSwitchesOnce) {
  const Capture capture = smi_capture(
      "\tGPU0\tGPU1\tGPU2\tNIC0\tCPU Affinity\tNUMA Affinity\tGPU NUMA ID\n"
      "GPU0\t X \tNV18\tNV16\tPIX\t0-7,16-23\t0\t\tN/A\n"
      "GPU1\tNV18\t X \tNV16\tSYS\t8-15\t1\t\tN/A\n"
      "GPU2\tNV16\tNV16\t X \tSYS\t8-15\t1\t\tN/A\nNIC0\tPIX\tSYS\tSYS\t X \n");
  EXPECT_EQ(readings_of(capture, 0)["nvlink_links_active"], Reading(18));
  EXPECT_EQ(readings_of(capture, 2)["nvlink_links_active"], Reading(16));
  EXPECT_THAT(capture.inventory.gpus[2].nvlink_peers,
              testing::AllOf(testing::SizeIs(16), testing::Each("switch")));
  EXPECT_EQ(capture.inventory.gpus[0].cpu_affinity, "0-7,16-23");
  EXPECT_EQ(capture.inventory.gpus[1].numa_node, 1);
}

TEST(NvidiaTopology, SumsDirectLinksOnlyWhereAllPeersShow) {
  const Capture four = smi_capture(
      "     GPU0 GPU1 GPU2 GPU3 CPU Affinity\nGPU0 X NV4 NV4 NV4 0-7\nGPU1 NV4 X NV4 NV4 0-7\n"
      "GPU2 NV4 NV4 X NV4 0-7\nGPU3 NV4 NV4 NV4 X 0-7\n");
  EXPECT_EQ(readings_of(four, 3)["nvlink_links_active"], Reading(12));
  const Capture two = smi_capture("     GPU0 GPU1 CPU Affinity\nGPU0 X NV4 0-7\nGPU1 NV4 X 0-7\n");
  EXPECT_FALSE(readings_of(two)["nvlink_links_active"]);
}

TEST(NvidiaMessages, NameTheGpuThatGivesNoHandle) {
  for (const std::string_view name : {" 0000:C1:00.0: GPU is lost.  Reboot the system to recover this GPU",
                                      "0000:C1:00.0: Unknown Error", "6: 0000:C1:00.0: Unknown Error"}) {
    const Capture capture =
        smi_capture(fmt::format("Unable to determine the device handle for GPU{}\n", name));
    EXPECT_EQ(capture.inventory.gpus.at(0).pci_address, "0000:c1:00.0");
    EXPECT_EQ(capture.inventory.gpus[0].index, name.starts_with('6') ? 6 : 0);
    EXPECT_EQ(capture.latest().gpus.at(0).unavailable, Reason::lost);
  }
}

TEST(NvidiaMessages, ACorruptInforomLandsOnItsGpu) {
  const Capture capture =
      smi_capture(std::string(new_table) + "WARNING: infoROM is corrupted at gpu 0000:2B:00.0\n");
  EXPECT_EQ(capture.inventory.gpus.size(), 3);
  EXPECT_FALSE(readings_of(capture, 0)["inforom_corrupt"]);
  EXPECT_EQ(readings_of(capture, 1)["inforom_corrupt"], Reading(1));
}

TEST(NvidiaMessages, TellABrokenDriverFromAGpuThatIsWithheld) {
  for (const auto& [message, status] : std::to_array<std::pair<std::string_view, Status>>(
           {{"Failed to initialize NVML: Driver/library version mismatch", Status::fail},
            {"NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver.", Status::fail},
            {"Failed to initialize NVML: Insufficient Permissions", Status::not_tested},
            {"No devices were found", Status::not_tested}})) {
    const ToolResult result = smi_capture(message).tool_results.at(0);
    EXPECT_EQ(result.test, "driver");
    EXPECT_EQ(result.status, status);
    EXPECT_EQ(result.detail, message);
  }
}

}  // namespace
}  // namespace gpuscope::test
