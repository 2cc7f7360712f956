#include <fmt/core.h>
#include <gmock/gmock.h>

#include "formats/import/limits.hpp"
#include "formats/import/paste/paste.hpp"
#include "support/program.hpp"

namespace gpuscope::test::paste {
namespace {

using testing::Contains;
using testing::HasSubstr;

std::string refusal(std::string_view bytes) {
  const auto capture = imported({bytes});
  if (capture) return "accepted";
  EXPECT_EQ(capture.error().kind, Error::Kind::bad_input);
  return capture.error().message;
}

std::string repeated(std::string_view text, std::size_t count) {
  std::string result;
  for (std::size_t i = 0; i < count; ++i) result += text;
  return result;
}

TEST(Paste, SeveralOutputsDescribeOneMachine) {
  const auto capture = imported({fmt::format(
      "Hi, see:\nann@node1:~$ nvidia-smi -q\n{}$ dmesg\n{}```\n{}```\n{}", query, dmesg, nccl, csv)});
  ASSERT_TRUE(capture) << capture.error().message;
  ASSERT_EQ(capture->inventory.gpus.size(), 2);
  EXPECT_EQ(capture->inputs.size(), 4);
  EXPECT_EQ(capture->snapshots.size(), 3);
  EXPECT_EQ(capture->latest().gpus[1].readings["temperature_celsius"], Reading(67));
  EXPECT_EQ(capture->latest().gpus[1].readings["power_watts"], Reading(320.25));
  ASSERT_EQ(capture->kernel_log.events.size(), 1);
  EXPECT_NEAR(capture->kernel_log.events[0].bursts[0].last_age_seconds.value_or(0), 60, 0.01);
  EXPECT_THAT(capture->measurements, Contains(testing::Field(&Measurement::value, 227.5)));
}

TEST(Paste, TimesThatAreDataStay) {
  const auto series = imported({csv});
  ASSERT_TRUE(series);
  ASSERT_EQ(series->snapshots.size(), 2);
  EXPECT_EQ(*series->snapshots[1].time - *series->snapshots[0].time, Duration(1000));
  const auto columns = imported({dmon});
  ASSERT_TRUE(columns);
  EXPECT_EQ(columns->latest().gpus.at(1).readings["power_watts"], Reading(301));
}

TEST(Paste, TwoHostsAreRefused) {
  EXPECT_THAT(refusal(around_lines(query, "node1: ") + around_lines(query, "node2: ")),
              HasSubstr("different machines, node1 and node2"));
}

TEST(Paste, RefusalsNameTheCause) {
  EXPECT_THAT(refusal(""), HasSubstr("it is empty. Accepted: nvidia-smi"));
  EXPECT_THAT(refusal("Dear all,\nthe node is slow.\n"),
              HasSubstr("no output that gpuscope knows. Accepted"));
  EXPECT_THAT(refusal(std::string(5000, '\0')), HasSubstr("binary"));
  EXPECT_THAT(refusal("PK\x03\x04 and so on"), HasSubstr("zip"));
  EXPECT_THAT(refusal(std::string(import_limits::line_bytes + 1, 'x')),
              HasSubstr("a line is over the limit"));
  EXPECT_THAT(refusal(std::string(100'000, '[')), HasSubstr("nested deeper"));
  EXPECT_THAT(refusal("<nvidia_smi_log>" + repeated("<a>", 1000)), HasSubstr("nested deeper"));
  EXPECT_THAT(refusal(R"({"schema": 2, "kind": "status", "simulated": false})"), HasSubstr("schema"));
  EXPECT_THAT(refusal(R"({"schema": 1, "kind": "metrics", "simulated": false})"), HasSubstr("no readings"));
  std::string damaged = gzipped(std::string(query));
  damaged[damaged.size() - 6] ^= 1;
  EXPECT_THAT(refusal(damaged), HasSubstr("damaged"));
}

TEST(Paste, ABombIsRefused) {
  const std::string bomb = repeated(gzipped(std::string(1U << 20U, 'x')), 64);
  Gunzip gunzip;
  std::size_t unpacked = 0;
  const auto added = gunzip.add(bomb, [&](std::string_view bytes) {
    unpacked += bytes.size();
    return Result<>();
  });
  ASSERT_FALSE(added);
  EXPECT_THAT(added.error().message, HasSubstr("100 times its size"));
  EXPECT_LE(unpacked, import_limits::gzip_free_bytes);
}

TEST(Paste, ACutGzipGivesItsWholeLines) {
  const std::string packed = gzipped(std::string(dmesg)) + gzipped(repeated(query, 3)).substr(0, 40);
  const auto capture = imported({packed});
  ASSERT_TRUE(capture) << capture.error().message;
  EXPECT_EQ(capture->kernel_log.events.size(), 1);
  EXPECT_TRUE(capture->inputs.back().is_cut);
  EXPECT_THAT(capture->inventory.notes, Contains(HasSubstr("cut off")));
}

TEST(Paste, ACutDocumentGivesItsWholeValues) {
  const auto capture = imported({status.substr(0, status.find("12}") + 1)});
  ASSERT_TRUE(capture) << capture.error().message;
  EXPECT_TRUE(capture->simulated);
  EXPECT_TRUE(capture->inputs.at(0).is_cut);
  EXPECT_EQ(capture->latest().gpus.at(0).readings["power_watts"], Reading(55));
  EXPECT_FALSE(capture->latest().gpus[0].readings["busy_percent"]);
}

TEST(Paste, Windows1252IsDecoded) {
  const auto capture = imported(
      {"{\"schema\":1,\"kind\":\"status\",\"simulated\":false,\"gpus\":[{\"name\":\"Radeon\x99\xA0Pro\"}]}"});
  ASSERT_TRUE(capture);
  EXPECT_EQ(capture->inventory.gpus.at(0).name, "Radeon™ Pro");
}

TEST(Paste, ABugReportGivesOnlyItsWantedSections) {
  const std::vector<std::string> sections{
      "Start of NVIDIA bug report log file.\n\nuname: Linux node7 6.8.0-31 #1 SMP\n",
      "*** /var/log/nvidia-installer.log\n[ 9.000000] NVRM: Xid (PCI:0000:17:00): 48, of an old install\n",
      std::string("Scanning kernel log files for NVIDIA kernel messages:\n\n  journalctl -b -1:\n") +
          "Mar 01 09:00:00 node7 kernel: NVRM: Xid (PCI:0000:17:00): 119, pid=1, name=a, Timeout\n",
      fmt::format("dmesg:\n\n{}", dmesg),
      fmt::format("/usr/bin/nvidia-smi --query\n\n{}/usr/bin/nvidia-smi --query --unit\n\n"
                  "==============NVSMI LOG==============\n\nAttached Units : 0\n",
                  query),
      fmt::format("/usr/bin/other\n\n{}", csv),
      "End of NVIDIA bug report log file.\n"};
  std::string report;
  std::string unfinished;
  for (const std::string& section : sections) {
    unfinished = report;
    report += gzipped(std::string(44, '_') + "\n\n" + section);
  }
  const auto capture = imported({report});
  ASSERT_TRUE(capture) << capture.error().message;
  EXPECT_EQ(capture->inventory.system.hostname, "node7");
  EXPECT_THAT(capture->inventory.notes, testing::IsEmpty());
  EXPECT_EQ(capture->latest().gpus.at(1).readings["temperature_celsius"], Reading(67));
  EXPECT_FALSE(capture->latest().gpus[1].readings["power_watts"]);
  std::map<int, std::string> ended_by;
  for (const KernelEvent& event : capture->kernel_log.events) ended_by[event.code] = event.ended_by;
  EXPECT_EQ(ended_by, (std::map<int, std::string>{{79, ""}, {119, "reboot"}}));
  EXPECT_TRUE(imported({unfinished})->inputs.back().is_cut);
}

TEST(FromFlag, OurOwnDocumentsComeBackTheSame) {
  for (const std::string command : {"status", "profile"}) {
    const Scratch home;
    const Outcome live = run(home, {command, "--simulate", "h100-mig", "--json"});
    const Outcome saved =
        run(home, {command, "--from", "-", "--json"}, {.input = home.write("saved", live.out)});
    ASSERT_EQ(saved.status, 0) << saved.err;
    EXPECT_EQ(saved.json(), live.json());
  }
}

TEST(FromFlag, NothingOfThisMachineShows) {
  const Scratch home;
  const auto profile = run(home, {"profile", "--json", "--from", home.write("log", dmesg)}).json();
  for (const char* part : {"system", "software"}) {
    for (const auto& value : profile.at(part)) EXPECT_TRUE(value.empty()) << value;
  }
  EXPECT_TRUE(run(home, {"status", "--json", "--from", home.path("log")}).json()["host"]["metrics"].empty());
}

TEST(FromFlag, BadInputExitsWith2) {
  const Scratch home;
  for (const std::string& path : {home.path("absent"), home.path(), std::string("-"), std::string()}) {
    EXPECT_EQ(run(home, {"status", "--from", path}).status, 2) << path;
  }
  EXPECT_EQ(run(home, {"status", "--from", home.write("log", dmesg), "--simulate", "h100"}).status, 2);
}

}  // namespace
}  // namespace gpuscope::test::paste
