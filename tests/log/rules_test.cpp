#include <fmt/core.h>

#include "log/judged_log.hpp"

namespace gpuscope::test {
namespace {

LogQuestion two_gpus() {
  return {.gpus = {{.index = 0,
                    .pci_address = "0000:19:00.0",
                    .pci_path = {"pci0000:10", "0000:10:01.0", "0000:12:00.0"}},
                   {.index = 1,
                    .pci_address = "0000:3b:00.0",
                    .pci_path = {"pci0000:10", "0000:10:01.0", "0000:12:04.0"}}}};
}

// A second apart, as dmesg prints them.
std::string dmesg_of(std::string_view messages, int repeats = 1) {
  std::string text;
  int seconds = 100;
  for (int i = 0; i < repeats; ++i) {
    for (const std::string_view line : split_lines(messages))
      text += fmt::format("[{}.000000] {}\n", seconds++, line);
  }
  return text;
}

struct LoggedCase {
  std::string_view messages;
  std::string_view expected;
  int repeats = 1;
};

// clang-format off
constexpr auto logged_cases = std::to_array<LoggedCase>({
    {"NVRM: Xid (PCI:0000:3b:00): 79, gone\nNVRM: GPU 0000:3b:00.0: GPU has fallen off the bus.", "xid fail@1"},
    {"NVRM: Xid (PCI:0000:cb:00): 79", "xid fail"},
    {"NVRM: Xid (PCI:0000:cb:00): 11", "kernel-log pass"},
    {"NVRM: The NVIDIA GPU 0000:3b:00.0\nNVRM: (PCI ID: 10de:2330) installed in this system has\n"
     "NVRM: fallen off the bus and is not responding to commands.\nNVRM: loading NVIDIA UNIX x86_64", "xid fail@1"},
    {"NVRM: Xid (PCI:0000:3b:00): 13, a\nNVRM: Xid (PCI:0000:3b:00): 45, b", "kernel-log pass, xid pass@1", 500},
    {"NVRM: Xid (PCI:0000:3b:00): 999, new", "xid warn@1"},
    {"NVRM: Xid (PCI:0000:3b:00): 119, a\nNVRM: loading NVIDIA UNIX x86_64", "kernel-log pass, xid-history pass@1"},
    {"NVRM: Xid (PCI:0000:3b:00): 79, a\nLinux version 6.8", "kernel-log pass, xid-history pass@1"},
    {"NVRM: Xid (PCI:0000:3b:00): 64, a\nLinux version 6.8", "xid-history warn@1"},
    {"NVRM: Xid (PCI:0000:19:00): 119, a\nNVRM: Xid (PCI:0000:3b:00): 119, a\n"
     "NVRM: Xid (PCI:0000:3b:00): 154, GPU recovery action changed from 0x1 (GPU Reset Required) to 0x0 (None)",
     "xid fail@0, xid-history pass@1"},
    {"NVRM: GPU at PCI:0000:3b:00: GPU-12\nNVRM: Xid (PCI:0000:3b:00): 119, a\nGPU reset executed: GPU-12, success: true",
     "kernel-log pass, xid-history pass@1"},
    {"NVRM: GPU at PCI:0000:3b:00: GPU-12\nNVRM: Xid (PCI:0000:3b:00): 119, a\nGPU reset executed: GPU-12, success: false",
     "xid fail@1"},
    {"NVRM: GPU 0000:3b:00.0: RmInitAdapter failed! (0x62:0x40:1860)", "log-gpu-start fail@1"},
    {"NVRM: API mismatch: the client has the version 550.90.07, but", "log-driver-mismatch warn"},
    {"nvidia-nvswitch0: SXid (PCI:0000:05:00.0): 23001, Non-fatal, egress error", "sxid fail"},
    {"pcieport 0000:10:01.0: AER: Uncorrectable (Fatal) error message received from 0000:12:04.0", "log-pcie-errors fail@1"},
    {"pcieport 0000:10:01.0: AER: Uncorrected (Fatal) error received: id=1008", "log-pcie-errors fail"},
    {"snd_hda_intel 0000:19:00.1: AER: PCIe Bus Error: severity=Uncorrected (Non-Fatal), type=T", "log-pcie-errors warn@0"},
    {"pcieport 0000:10:01.0: AER: Corrected error received: 0000:19:00.0\n"
     "nvidia 0000:19:00.0: PCIe Bus Error: severity=Corrected, type=P", "kernel-log pass, log-pcie-errors pass@0", 9},
    {"nvidia 0000:19:00.0: PCIe Bus Error: severity=Correctable, type=P", "log-pcie-errors warn@0", 10},
    {"nvme 0000:f1:00.0: PCIe Bus Error: severity=Corrected, type=P", "kernel-log pass, log-other-pcie-errors pass", 99},
    {"nvme 0000:f1:00.0: PCIe Bus Error: severity=Uncorrected (Fatal), type=P", "log-other-pcie-errors warn"},
    {"pcieport 0000:10:01.0: AER: enabled with IRQ 25\nEDAC MC0: Giving out device to module i10nm_edac\n"
     "mce: CPU0: Core temperature above threshold", "kernel-log pass"},
    {"{1}[Hardware Error]: event severity: fatal\n{1}[Hardware Error]:   section_type: PCIe error\n"
     "{1}[Hardware Error]:   device_id: 0000:12:00.0", "log-pcie-errors fail@0"},
    {"pci 0000:19:00.0: 32.000 Gb/s available PCIe bandwidth, limited by 2.5 GT/s PCIe x16 link at 0000:12:00.0 "
     "(capable of 252.048 Gb/s with 16.0 GT/s PCIe x16 link)", "kernel-log pass"},
    {"pci 0000:19:00.0: 63.012 Gb/s available PCIe bandwidth, limited by 16.0 GT/s PCIe x4 link at 0000:12:00.0 "
     "(capable of 252.048 Gb/s with 16.0 GT/s PCIe x16 link)", "log-pcie-width warn@0"},
    {"mce: [Hardware Error]: CPU 3: Machine Check: 0 Bank 7: 9c00004001010090", "log-host-errors warn"},
    {"mce: [Hardware Error]: CPU 3: Machine Check: 0 Bank 7: be00000000800400", "log-host-errors fail"},
    {"EDAC MC1: 3 CE memory read error on DIMM_A1 (channel:0)", "log-host-errors warn"},
    {"EDAC MC1: 1 UE memory read error on DIMM_A1 (channel:0)\nLinux version 6.8", "log-host-errors-history warn"},
    {"mlx5_core 0000:9c:00.0 ib0: Link down", "kernel-log pass", 4},
    {"mlx5_core 0000:9c:00.0 ib0: Link down", "log-link-flaps fail", 5},
    {"mlx5_core 0000:9c:00.0 eth2: Link down", "log-link-flaps warn", 5},
    {"amdgpu 0000:3b:00.0: amdgpu: ring gfx_0.0.0 timeout, signaled seq=5\namdgpu 0000:3b:00.0: amdgpu: GPU reset begin!\n"
     "amdgpu 0000:3b:00.0: amdgpu: GPU reset(2) succeeded!", "log-gpu-hang warn@1"},
    {"[drm:amdgpu_job_timedout [amdgpu]] *ERROR* ring sdma0 timeout, signaled seq=5", "log-gpu-hang warn"},
    {"amdgpu 0000:3b:00.0: amdgpu: GPU reset(2) failed", "log-gpu-hang fail@1"},
    {"amdgpu 0000:3b:00.0: amdgpu: {4}socket: 0, die: 1, 2 new uncorrectable hardware errors detected in umc block",
     "log-gpu-ras fail@1"},
    {"amdgpu 0000:3b:00.0: amdgpu: 3 correctable hardware errors detected in umc block\n"
     "amdgpu 0000:3b:00.0: amdgpu: 0 uncorrectable hardware errors detected in umc block", "kernel-log pass, log-gpu-ras pass@1"},
    {"amdgpu 0000:3b:00.0: amdgpu: ring gfx uses VM inv eng 0 on hub 0", "kernel-log pass"},
    {"i915 0000:19:00.0: [drm] GPU HANG: ecode 12:1:85dffffb, in game [77]", "log-gpu-hang warn@0"},
    {"xe 0000:19:00.0: [drm] *ERROR* CRITICAL: Xe has declared device 0000:19:00.0 as wedged.", "log-gpu-hang fail@0"},
});
// clang-format on

TEST(LogRules, EachEventAndLookAlikeGetsItsStatusOnItsGpu) {
  for (const auto& [messages, expected, repeats] : logged_cases)
    EXPECT_EQ(outline(judge_log(dmesg_of(messages, repeats), two_gpus())), expected) << messages;
}

TEST(LogRules, EveryXidInTheTableIsComplete) {
  const auto xids = all_xids();
  EXPECT_EQ(xids.size(), 49);
  for (const auto& [code, xid] : xids) {
    EXPECT_THAT(xid.status, testing::AnyOf(Status::pass, Status::warn, Status::fail)) << code;
    EXPECT_LE(xid.step, Step::return_card) << code;
    EXPECT_EQ(xid.step == Step::none, xid.status == Status::pass) << code;
  }
}

TEST(LogRules, AFileHasNoWindowUnlessOneIsGiven) {
  const std::string text = "[10.000000] NVRM: Xid (PCI:0000:3b:00): 119, a\n[900000.000000] later";
  EXPECT_EQ(outline(judge_log(text)), "xid fail");
  EXPECT_EQ(outline(judge_log(text, {.since = std::chrono::hours(2)})), "kernel-log pass, xid-history pass");
  EXPECT_EQ(outline(judge_log("NVRM: Xid (PCI:0000:3b:00): 119, a", {.since = std::chrono::hours(2)})),
            "xid fail");
}

TEST(LogRules, OnlyItsOwnHostsRebootEndsAnXid) {
  const std::string xid = "Mar  1 10:00:00 n1 kernel: [5000.100000] NVRM: Xid (PCI:0000:3b:00): 79, a\n";
  const std::string other = "Mar  1 11:00:00 n2 kernel: [    0.000000] Linux version 6.8\n";
  EXPECT_EQ(outline(judge_log(xid + other)), "xid fail");
  EXPECT_EQ(outline(judge_log(other + xid)), "xid fail");
  for (const char* own : {"Mar  1 11:00:00 localhost kernel: Linux version 6.8\n",
                          "Mar  1 11:00:00 n1 kernel: [    5.100000] usb 1-1: new device\n"})
    EXPECT_EQ(outline(judge_log(xid + own)), "kernel-log pass, xid-history pass") << own;
  // Newest first.
  EXPECT_EQ(outline(judge_log(xid + "Mar  1 08:36:45 n1 kernel: [    5.100000] usb 1-1: new device\n")),
            "xid fail");
}

TEST(LogRules, AGpuThatNeverCameUpFailsAndOneThatVfioHoldsDoesNot) {
  for (const char* line :
       {"NVRM: GPU 0000:19:00.0: GPU does not have the necessary power cables connected.",
        "NVRM: The NVIDIA probe routine failed for 1 device(s).",
        "nvidia 0000:19:00.0: Unable to change power state from D3cold to D0, device inaccessible"})
    EXPECT_EQ(verdict_of(judge_log(std::string("[5.000000] ") + line)), Status::fail) << line;
  EXPECT_EQ(outline(judge_log("[5.000000] NVRM: The NVIDIA probe routine was not called for 1 device(s).")),
            "kernel-log pass");
}

TEST(LogRules, ARebootIsPlacedByItsTimeWhateverTheOrderOfLines) {
  const std::string xid = "Mar  1 10:00:00 n1 kernel: NVRM: Xid (PCI:0000:3b:00): 79, a\n";
  const std::string earlier = "Mar  1 09:00:00 n1 kernel: Linux version 6.8\n";
  const std::string later = "Mar  1 11:00:00 n1 kernel: Linux version 6.8\n";
  EXPECT_EQ(outline(judge_log(xid + earlier)), "xid fail");
  EXPECT_EQ(outline(judge_log(xid + "Linux version 6.8\n")), "xid fail");
  for (const std::string& text :
       {xid + later, later + xid, xid + "-- Boot 5a --\nMar  1 11:00:00 n1 kernel: x"})
    EXPECT_EQ(outline(judge_log(text)), "kernel-log pass, xid-history pass") << text;
}

TEST(LogRules, AnIgnoredXidHidesNoOther) {
  const LogQuestion question{.expected = {.ignored_xids = {119}}};
  const std::string text = "NVRM: Xid (PCI:0000:3b:00): 119, a\n";
  EXPECT_EQ(outline(judge_log(text, question)), "kernel-log pass, xid pass");
  EXPECT_EQ(outline(judge_log(text + "NVRM: Xid (PCI:0000:3b:00): 48, a", question)), "xid fail");
}

TEST(LogRules, AHiddenGpusFaultOnlyWarns) {
  EXPECT_EQ(outline(judge_log("NVRM: Xid (PCI:0000:3b:00): 48, a", {.hidden_gpus = two_gpus().gpus})),
            "xid warn");
}

TEST(LogRules, TheDriversRequestSetsTheStep) {
  const Findings findings =
      judge_log(dmesg_of("NVRM: Xid (PCI:0000:3b:00): 119, a\n"
                         "NVRM: Xid (PCI:0000:3b:00): 154, GPU recovery action changed from 0x0 (None) to "
                         "0x2 (Node Reboot Required)"));
  ASSERT_EQ(outline(findings), "xid fail");
  EXPECT_EQ(findings[0].step, Step::reboot);
  EXPECT_EQ(logged_evidence(findings[0], "code"), "119");
}

TEST(LogRules, WithoutAnInventoryAPortsErrorFailsOnlyIfTheLogShowsAGpuBehindIt) {
  const std::string error = "pcieport 0000:00:03.0: AER: Uncorrected (Fatal) error received: 0000:00:03.0\n";
  EXPECT_EQ(outline(judge_log(dmesg_of(error))), "log-other-pcie-errors warn");
  EXPECT_EQ(outline(judge_log(
                dmesg_of(error + "nvidia 0000:03:00.0: AER: can't recover (no error_detected callback)"))),
            "log-pcie-errors fail");
}

TEST(LogRules, FlapsOnDifferentDaysDoNotAddUp) {
  std::string text;
  for (int day = 1; day < 9; ++day)
    text += fmt::format("Mar  {} 10:00:00 n1 kernel: mlx5_core 0000:9c:00.0 ib0: Link down\n", day);
  EXPECT_EQ(outline(judge_log(text)), "kernel-log pass");
}

}  // namespace
}  // namespace gpuscope::test
