#include "support/corpus.hpp"

#include <fmt/core.h>

#include "log/judged_log.hpp"

namespace gpuscope::test {
namespace {

class LogCorpus : public CorpusTest {
 protected:
  static Findings judge(const std::string& name, const LogQuestion& question = {}) {
    return judge_log(corpus_file("kernel-log/" + name), question);
  }
};

TEST_F(LogCorpus, SixFlapsOfOneLinkFail) {
  const Findings findings = judge("azure-ib-flap.syslog");
  ASSERT_EQ(outline(findings), "kernel-log not_tested, log-link-flaps fail");
  EXPECT_EQ(logged_evidence(findings[1], "device"), "ib6");
  EXPECT_EQ(logged_evidence(findings[1], "count"), "6");
}

TEST_F(LogCorpus, ARawLogWithoutFaultsPasses) {
  const Findings findings = judge("dev-kmsg-raw.log");
  ASSERT_EQ(outline(findings), "kernel-log pass");
  EXPECT_EQ(logged_evidence(findings[0], "lines"), "47");
}

TEST_F(LogCorpus, FabricManagersNonFatalErrorWarns) {
  const Findings findings = judge("fabricmanager.log");
  ASSERT_EQ(outline(findings), "kernel-log not_tested, sxid warn");
  EXPECT_EQ(logged_evidence(findings[1], "code"), "12028");
  EXPECT_EQ(logged_evidence(findings[1], "pci_address"), "0000:86:00.0");
}

TEST_F(LogCorpus, AProgramsXidsPass) {
  const Findings findings = judge("gpud-decode-iso.log");
  ASSERT_EQ(outline(findings), "kernel-log pass, xid pass");
  EXPECT_EQ(logged_evidence(findings[1], "codes"), "13, 43");
  EXPECT_EQ(logged_evidence(findings[1], "count"), "17");
}

TEST_F(LogCorpus, PeermemsMessagesAreAdvice) {
  const Findings findings = judge("gpud-kmsg-peermem.log");
  ASSERT_EQ(outline(findings), "kernel-log pass, log-peermem pass");
  EXPECT_EQ(logged_evidence(findings[1], "count"), "7");
}

TEST_F(LogCorpus, ALostGpuAndItsSwitchesFail) {
  const Findings findings = judge("gpud-sxid-lines.log");
  ASSERT_EQ(outline(findings), "sxid fail, xid fail");
  EXPECT_EQ(logged_evidence(findings[0], "code"), "20034");
  EXPECT_EQ(logged_evidence(findings[1], "pci_address"), "0000:91:00.0");
  EXPECT_EQ(logged_evidence(findings[1], "serial"), "1653723052734");
}

TEST_F(LogCorpus, EveryVariantOfAnXidLandsOnItsAddress) {
  std::map<std::string, std::string> by_address;
  for (const Finding& f : judge("gpud-xid-lines.log"))
    by_address[logged_evidence(f, "pci_address")] =
        fmt::format("{} {}", name_of(f.status), logged_evidence(f, "code"));
  const std::map<std::string, std::string> expected{
      {"0000:01:00.0", "fail 79"},  {"0000:03:00.0", "warn 14"},  {"0000:04:00.0", "fail 144"},
      {"0000:05:00.0", "fail 79"},  {"0000:18:00.0", "fail "},    {"0000:29:00.0", "fail "},
      {"0008:01:00.0", "fail 149"}, {"0009:01:00.0", "fail 149"}, {"0018:01:00.0", "fail 149"},
      {"0019:01:00.0", "fail 149"}};
  EXPECT_EQ(by_address, expected);
}

TEST_F(LogCorpus, ARemapFailureFailsAndOnlyTheAdaptersNarrowLinkWarns) {
  const Findings findings = judge("imbue-lines.log");
  ASSERT_EQ(outline(findings), "log-pcie-width warn, sxid warn, xid fail");
  EXPECT_EQ(logged_evidence(findings[0], "pci_address"), "0000:9c:00.0");
  EXPECT_EQ(logged_evidence(findings[2], "codes"), "64, 94");
  EXPECT_EQ(findings[2].step, Step::return_card);
}

TEST_F(LogCorpus, FiveGspTimeoutsAreOneFinding) {
  const Findings findings = judge("xid-119-gsp-timeout.log");
  ASSERT_EQ(outline(findings), "xid fail");
  EXPECT_EQ(findings[0].summary,
            "At 0000:9b:00.0, the GSP firmware did not answer in time (Xid 119), logged 5 times.");
  EXPECT_EQ(findings[0].step, Step::reset);
  // The last is at 16:30:13 and the one before at 16:27:12.
  EXPECT_EQ(
      logged_evidence(judge("xid-119-gsp-timeout.log", {.since = std::chrono::minutes(4)}).at(0), "count"),
      "2");
}

TEST_F(LogCorpus, ElevenLinesOfOneEccFaultAreOneIncident) {
  const Findings findings = judge("xid-48-63-94-ecc-cascade.log");
  ASSERT_EQ(outline(findings), "log-peermem pass, xid fail");
  EXPECT_EQ(logged_evidence(findings[1], "codes"), "48, 63, 94");
  EXPECT_EQ(logged_evidence(findings[1], "count"), "11");
  EXPECT_EQ(logged_evidence(findings[1], "incidents"), "1");
  EXPECT_EQ(logged_evidence(findings[1], "age_seconds"), "12");
}

}  // namespace
}  // namespace gpuscope::test
