// Cases in which a fault could slip past as a pass, from the user's input to the exit code.
#include <gmock/gmock.h>

#include "support/program.hpp"

namespace gpuscope::test {
namespace {

Outcome check_paste(const std::string& text, const Arguments& more = {}) {
  const Scratch home;
  Arguments arguments{"check", "--json", "--from", home.write("paste.txt", text)};
  arguments.insert(arguments.end(), more.begin(), more.end());
  return run(home, arguments);
}

std::string h100_query(const std::string& lines) {
  return "==============NVSMI LOG==============\n\nDriver Version : 590.48.01\nAttached GPUs : 1\n"
         "GPU 00000000:00:09.0\n    Product Name : NVIDIA H100 80GB HBM3\n" +
         lines + "    Temperature\n        GPU Current Temp : 41 C\n    Processes : None\n";
}

TEST(Verdict, TheRepairAndFabricFlagsOfNewDriversCount) {
  for (const std::string key : {"Unrepairable Memory", "Channel Repair Pending", "TPC Repair Pending"}) {
    EXPECT_EQ(check_paste(h100_query("    ECC Errors\n        " + key + " : Yes\n")).status, 1) << key;
    EXPECT_EQ(check_paste(h100_query("    ECC Errors\n        " + key + " : No\n")).status, 0) << key;
  }
  const std::string fabric =
      "    Fabric\n        State : Completed\n        Status : Success\n        Health\n            Summary "
      ": ";
  EXPECT_EQ(check_paste(h100_query(fabric + "Unhealthy\n")).status, 1);
  EXPECT_EQ(check_paste(h100_query(fabric + "Healthy\n")).status, 0);
}

TEST(Verdict, AGpuWhoseSensorsAllGiveErrorsFails) {
  const std::string head = "index, temperature.gpu, power.draw [W]\n0, 41, 70.25 W\n";
  EXPECT_EQ(check_paste(head + "1, [Unknown Error], [Unknown Error]\n").status, 1);
  EXPECT_EQ(check_paste(head + "1, 40, [Unknown Error]\n").status, 0);
}

TEST(Verdict, TheTopOfTheSameLogIsNoReboot) {
  const std::string xid = "[ 5000.100000] NVRM: Xid (PCI:0000:19:00): 119, pid=1, Timeout\n";
  const std::string banner = "[    0.000000] Linux version 5.15.0\n";
  EXPECT_EQ(check_paste("$ dmesg | grep Xid\n" + xid + "$ dmesg | head -1\n" + banner).status, 1);
  EXPECT_EQ(check_paste(xid + banner).status, 0);
}

TEST(Verdict, RedactionCoversTheProcessInAnXidLine) {
  const Outcome outcome = check_paste(
      "[5.000000] NVRM: Xid (PCI:0000:19:00): 79, pid=1, name=secretjob, GPU has fallen off the bus.\n",
      {"--redact"});
  EXPECT_THAT(outcome.out, AllOf(testing::HasSubstr("Xid"), Not(testing::HasSubstr("secretjob"))));
}

TEST(Verdict, AnIntegratedGpuDoesNotPassACardThatWasNotRead) {
  const Scratch machine;
  const std::string integrated = machine.add_pci_device({"0000:00:02.0", "8086:9B41", "i915"});
  machine.write(integrated + "drm/card0/gt_act_freq_mhz", "300\n");
  const Arguments check{"check", "--sysroot", machine.path()};
  EXPECT_EQ(run(check).status, 0);
  machine.add_pci_device({"0000:19:00.0", "10DE:2330", "nvidia", "30200"});
  EXPECT_EQ(run(check).status, 3);
  machine.add_pci_device({"0000:19:00.0", "10DE:2330", "nouveau", "30200"});
  EXPECT_EQ(run(check).status, 1);
}

TEST(Verdict, SevenRailsWarnAndEightPass) {
  std::string ports;
  for (int i = 0; i < 8; ++i) {
    if (i == 7) {
      EXPECT_EQ(check_paste(ports).json()["verdict"], "warn");
    }
    ports += "CA 'mlx5_" + std::to_string(i) +
             "'\n\tCA type: MT4129\n\tNumber of ports: 1\n\tPort 1:\n\t\tState: Active\n\t\tPhysical state: "
             "LinkUp\n"
             "\t\tRate: 400\n\t\tLink layer: InfiniBand\n";
  }
  EXPECT_EQ(check_paste(ports).json()["verdict"], "pass");
}

}  // namespace
}  // namespace gpuscope::test
