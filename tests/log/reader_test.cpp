#include <fmt/core.h>
#include "formats/import/log/json_keys.hpp"

#include "log/judged_log.hpp"
#include "sources/log/kernel_log.hpp"
#include "support/scratch.hpp"

namespace gpuscope::test {
namespace {

constexpr std::string_view gsp_timeout = "NVRM: Xid (PCI:0000:3b:00): 119, pid=7, name=a, Timeout";

TEST(LogReader, ReadsTheTimeInEveryForm) {
  // The second prefix of each pair is 90 minutes after the first.
  const std::vector<std::pair<std::string, std::string>> forms{
      {"[  100.000001] ", "[ 5500.000001] "},
      {"<4>[  100.000001] [ T812] ", "<6>[ 5500.000001] [ T1] "},
      {"4,10,100000000,-;", "6,11,5500000000,-,caller=T1;"},
      {"[Sat Mar  1 23:00:00 2025] ", "[Sun Mar  2 00:30:00 2025] "},
      {"[Mar 1 23:00] ", "[Mar 2 00:30] "},
      {"2025-03-01T23:00:00,000000+00:00 ", "2025-03-02T02:30:00,000000+02:00 "},
      {"kern  :warn  : 2025-03-01T23:00:00,000000-01:00 ",
       "kern  :info  : 2025-03-02T01:30:00,000000+00:00 "},
      {"Dec 31 23:00:00 n1 kernel: [  100.000001] ", "Jan  1 00:30:00 n1 cron[4]: "},
      {"Mar 01 23:00:00.250000 kernel: ", "Mar 02 00:30:00.250000 kernel: "},
      {"2025-03-01T23:00:00+0000 n1 kernel: ", "2025-03-02T00:30:00.000000Z n1 systemd[1]: "},
      {"[  100.000001] n1 kernel: ", "[ 5500.000001] n1 systemd[1]: "},
      {"2025-03-01T10:00:00.1234567Z [  100.000001] ", "2025-03-01T10:00:00.2234567Z [ 5500.000001] "}};
  for (const auto& [first, second] : forms) {
    const KernelLog log = read_log(fmt::format("{}{}\n{}later\n", first, gsp_timeout, second));
    ASSERT_EQ(log.events.size(), 1) << first;
    EXPECT_EQ(log.events[0].message, gsp_timeout) << first;
    EXPECT_EQ(log.events[0].device, "0000:3b:00.0") << first;
    EXPECT_NEAR(log.events[0].bursts.at(0).last_age_seconds.value_or(0), 5400, 0.01) << first;
  }
}

TEST(LogReader, ReadsTheJournalAsJson) {
  const KernelLog log = read_log(
      R"({"_TRANSPORT":"kernel","MESSAGE":"NVRM: Xid (PCI:0000:3b:00): 79, gone","__REALTIME_TIMESTAMP":"1740870000000000"})");
  ASSERT_EQ(log.events.size(), 1);
  EXPECT_EQ(log.events[0].code, 79);
  EXPECT_EQ(log.events[0].time, "2025-03-01T23:00:00Z");
}

TEST(LogReader, LeavesOtherToolsLines) {
  KernelLogReader reader;
  for (const char* line :
       {"2025-03-01T10:00:00.1234567Z     Driver Version: 550.54", "Mar 01 10:00:00 GPU[0]: 45.0c",
        "0,45,100,-", "[1740870000.123456] [n1:77:0] ucp_context.c:1 UCX WARN", "[12.345] # nThread 1",
        "[1,0]<stdout>: 8 2 float", "n1:77:77 [0] NCCL INFO Bootstrap", "Linux version 6.8.0 (gcc)",
        "GPU 00000000:3B:00.0", "GPU 0000:3b:00.0", "Memory kernel: copy", ""}) {
    EXPECT_FALSE(reader.add(line)) << line;
  }
  EXPECT_TRUE(reader.finish().missing);
}

TEST(LogReader, ReadsEveryFormOfAnXidsAddress) {
  for (const char* address :
       {"PCI:0000:3b:00", "0000:3B:00", "PCI:0000:3b:00.0", "PCI:0000:3b:00 GPU-I:05", "003b:00"}) {
    const KernelLog log = read_log(fmt::format("n1: NVRM: Xid ({}): 94, Ch 8", address));
    ASSERT_EQ(log.events.size(), 1) << address;
    EXPECT_EQ(log.events[0].device, "0000:3b:00.0") << address;
  }
}

TEST(LogReader, AFloodIsFoldedAndLeavesRoomForAFatalXid) {
  KernelLogReader reader;
  for (int i = 0; i < 3000; ++i) {
    reader.add(fmt::format("[{}.000000] NVRM: Xid (PCI:0000:01:00): 13, fault", i * 100));
    reader.add(fmt::format("[{}.000000] NVRM: Xid (PCI:{:04x}:02:00): 31, fault", i * 100, i));
  }
  reader.add("[300000.000000] NVRM: Xid (PCI:0000:3b:00): 79, gone");
  const KernelLog log = reader.finish();
  EXPECT_LT(log.events.size(), 600);
  EXPECT_EQ(log.events.front().count(), 3000);
  EXPECT_LT(log.events.front().bursts.size(), 50);
  EXPECT_EQ(log.events.back().device, "0000:3b:00.0");
}

TEST(LogReader, TheSameLogTwiceCountsOnce) {
  for (const std::string& text :
       {fmt::format(
            "Mar  1 10:00:00 n1 kernel: {0}\nMar  1 10:00:00 n1 kernel: {0}\nMar  1 11:00:00 n1 kernel: x\n",
            gsp_timeout),
        fmt::format("[ 0.000000] Linux version 6.8\n[ 5.000000] {0}\n[ 500.000000] {0}\n", gsp_timeout)}) {
    KernelLog merged = read_log(text);
    merge_logs(merged, read_log(text));
    for (const KernelLog& log : {merged, read_log(text + text)}) {
      ASSERT_EQ(log.events.size(), 1) << text;
      EXPECT_EQ(log.events[0].count(), 2) << text;
    }
  }
}

TEST(LogReader, ABootInOneFileEndsTheXidsOfItsRotatedPart) {
  KernelLog log = read_log("Mar  2 09:00:00 n1 kernel: Linux version 6.8\nMar  2 10:00:00 n1 kernel: x");
  merge_logs(log, read_log(fmt::format("Mar  1 10:00:00 n1 kernel: {}", gsp_timeout)));
  ASSERT_EQ(log.events.size(), 1);
  EXPECT_EQ(log.events[0].ended_by, "reboot");
  EXPECT_EQ(log.events[0].bursts[0].last_age_seconds, 86400);
}

TEST(LogReader, SurvivesJson) {
  const KernelLog log = read_log(fmt::format("[ 5.000000] {}\n[ 9.000000] x", gsp_timeout));
  KernelLog copy;
  read_json_value(to_json_value(log), copy);
  EXPECT_EQ(outline(judge_log(copy)), "xid fail");
  EXPECT_EQ(to_json_value(copy), to_json_value(log));
  EXPECT_THROW(read_json_value(Json("other"), copy.events.at(0).kind), Json::exception);
}

TEST(LogReader, NoCutOfAHarmlessLineFails) {
  for (const std::string_view line :
       {"2025-03-01T23:00:00,000000+00:00 NVRM: Xid (PCI:0000:3b:00): 145, RLW_CTRL Nonfatal XC0",
        "Mar  1 10:00:00 n1 kernel: [ 1.000000] pcieport 0000:00:03.0: AER: Corrected error received: "
        "id=0018",
        "[Mar 01 2025 10:00:00] [ERROR] [tid 1] detected NVSwitch non-fatal error 12028 on pci bus id "
        "0:86:00.0",
        "4,1,5,-;amdgpu 0000:03:00.0: amdgpu: 0 uncorrectable hardware errors detected in umc block"}) {
    for (std::size_t size = 0; size <= line.size(); ++size)
      EXPECT_LT(verdict_of(judge_log(line.substr(0, size))), Status::fail) << line.substr(0, size);
  }
}

TEST(LiveLog, AnAbsentLogIsNotACleanOne) {
  const Scratch machine;
  EXPECT_EQ(outline(judge_log(read_kernel_log(machine.root()), {.gpus = {Gpu{}}})), "kernel-log not_tested");
}

TEST(LiveLog, ACleanLogDoesNotPassAMachineWithoutGpus) {
  const Scratch machine;
  machine.write("dev/kmsg", "6,1,5,-;hello\n SUBSYSTEM=pci\n");
  EXPECT_EQ(outline(judge_log(read_kernel_log(machine.root()))), "");
  EXPECT_EQ(outline(judge_log(read_kernel_log(machine.root()), {.gpus = {Gpu{}}})), "kernel-log pass");
}

TEST(LiveLog, FallsBackOnAFileOfThisBootOnly) {
  const Scratch machine;
  machine.write("var/log/kern.log", fmt::format("Mar  1 10:00:00 n1 kernel: {}\n", gsp_timeout));
  machine.write("proc/stat", "cpu  1 2 3\nbtime 1000\n");
  EXPECT_EQ(outline(judge_log(read_kernel_log(machine.root()))), "xid fail");
  machine.write("proc/stat", "cpu  1 2 3\nbtime 99999999999\n");
  EXPECT_EQ(outline(judge_log(read_kernel_log(machine.root()))), "kernel-log not_tested");
}

}  // namespace
}  // namespace gpuscope::test
