#include <fstream>

#include <gmock/gmock.h>

#include "analysis/health/tenant.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"
#include "config/expectations.hpp"
#include "formats/redact.hpp"
#include "support/program.hpp"

namespace gpuscope::test {
namespace {

using testing::HasSubstr;

constexpr std::array report_files{"r.txt", "r.json", "r.csv", "r.md", "r.html", "r.xml"};

std::string saved(const Scratch& home, const std::string& name) {
  std::ifstream file(home.path(name));
  return {std::istreambuf_iterator<char>(file), {}};
}

Outcome run_to_files(const Scratch& home, Arguments arguments, const std::string& prefix) {
  for (const char* name : report_files) arguments.insert(arguments.end(), {"-o", home.path(prefix + name)});
  return run(home, arguments);
}

TEST(CheckCommand, AHealthyNodePassesOnAboutOneScreen) {
  const Outcome outcome = run({"check", "--simulate", "h100x8"});
  EXPECT_EQ(outcome.status, 0);
  const auto lines = split_lines(outcome.out);
  ASSERT_GT(lines.size(), 2U);
  EXPECT_TRUE(lines[2].starts_with("PASS")) << outcome.out;
  EXPECT_LE(lines.size(), 36U) << outcome.out;
  for (const std::string_view line : lines) EXPECT_LE(display_width(line), 80U) << line;
}

TEST(CheckCommand, AMachineWithoutAGpuIsNotTested) {
  const Scratch home;
  home.write("root/sys/bus/pci/devices/.keep", "");
  const Outcome outcome = run_to_files(home, {"check", "--sysroot", home.path("root")}, "");
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.out, HasSubstr("NOT TESTED"));
  EXPECT_THAT(saved(home, "r.xml"), HasSubstr("<error "));
}

TEST(CheckCommand, TheSameFindingOnEveryGpuIsSaidOnceAndStrictCountsIt) {
  const Scratch home;
  Arguments arguments{"check", "--simulate", "h100x8", "--expect",
                      home.write("e.toml", "power_limit_watts = 500")};
  const Outcome outcome = run(home, arguments);
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out,
              HasSubstr("WARN  GPUs 0-7, power-limit: Its power limit is 700 W; expected 500 W."));
  arguments.emplace_back("--strict");
  EXPECT_EQ(run(home, arguments).status, 1);
}

TEST(CheckCommand, GpusThatAreLeftOutAreNeitherMissingNorReported) {
  const Scratch home;
  const std::string expect = home.write("e.toml", "gpu_count = 8");
  const auto status_of = [&](const char* list) {
    return run(home,
               {"check", "--simulate", "h100x8", "--fault", "lost@7", "--expect", expect, "--gpu", list})
        .status;
  };
  EXPECT_EQ(status_of("0,1,2,3,4,5,6"), 0);
  EXPECT_EQ(status_of("7"), 1);
}

TEST(CheckCommand, ADraftIsMetByItsNodeAndNotByAnother) {
  const Scratch home;
  const std::string draft = home.path("node.toml");
  ASSERT_EQ(run(home, {"check", "--simulate", "h100x8", "--write-expect", draft}).status, 0);
  for (const char* line :
       {"\ngpu_count = 8\n", "\nnvlink_links = 18\n", "\npower_limit_watts = 700\n", "\necc = true\n"})
    EXPECT_THAT(saved(home, "node.toml"), HasSubstr(line));
  EXPECT_EQ(run(home, {"check", "--simulate", "h100x8", "--expect", draft, "--strict"}).status, 0);
  EXPECT_EQ(run(home, {"check", "--simulate", "a100x8", "--expect", draft}).status, 1);
}

TEST(CheckCommand, NothingIsDraftedFromAFailingNode) {
  const Scratch home;
  const Outcome outcome = run(
      home, {"check", "--simulate", "h100x8", "--fault", "lost@2", "--write-expect", home.path("n.toml")});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("was not written"));
  EXPECT_FALSE(std::filesystem::exists(home.path("n.toml")));
}

TEST(CheckCommand, RedactionReachesEveryFormat) {
  const Scratch home;
  const Arguments check{"check",      "--simulate", "h100x8-busy", "--fault",
                        "overheat@3", "--fault",    "hidden@7",    "--json"};
  const Outcome plain = run(home, check);
  const auto inventory = plain.json()["capture"]["inventory"];
  std::vector<std::string> secrets{"research", "llama-8b"};
  for (const auto& gpu : inventory["gpus"]) {
    secrets.push_back(gpu["serial"].get<std::string>());
    secrets.push_back(gpu["uuid"].get<std::string>().substr(4));
  }
  Arguments redacted = check;
  redacted.emplace_back("--redact");
  EXPECT_EQ(run_to_files(home, redacted, "live-").status, 1);
  EXPECT_EQ(run_to_files(home, {"report", home.write("plain.json", plain.out), "--redact"}, "saved-").status,
            1);
  for (const char* name : {"live-r.txt", "saved-r.txt"})
    EXPECT_THAT(saved(home, name), testing::StartsWith("Health check of redacted-host-1\n"));
  for (const std::string& secret : secrets) {
    EXPECT_TRUE(contains(plain.out, secret)) << secret;
    for (const char* file : report_files) {
      const std::string name = file;
      const std::string text = saved(home, "live-" + name) + saved(home, "saved-" + name);
      EXPECT_TRUE(contains(text, "redacted-serial-4")) << name;
      EXPECT_FALSE(contains(text, secret)) << secret << " in " << name;
    }
  }
}

TEST(Redaction, FindsSecretsInsideTextAndSparesOurOwnWords) {
  Json document = Json::parse(R"({"hostname": "ecc.lab.example", "id": "ecc", "user": "root",
    "processes": [{"name": "/home/ada/env/bin/python train.py"}],
    "lines": ["ecc.lab.example and ecc-ib0, root port", "GPU-0a1b2c3d-0000-1111-2222-333344445555 in /home/ada/x",
              "n07:12:13 [0] NCCL WARN", "NCCL_TOPO_FILE=/srv/team/t.xml"]})");
  redact(document);
  EXPECT_EQ(document["id"], "ecc");
  EXPECT_EQ(document["user"], "redacted-user-1");
  EXPECT_EQ(document["processes"][0]["name"], "python");
  EXPECT_EQ(
      dump_json(document["lines"]),
      R"(["redacted-host-1 and redacted-host-2-ib0, root port","GPU-redacted-uuid-1 in /home/redacted-user-2/x",)"
      R"("redacted-host-3:12:13 [0] NCCL WARN","NCCL_TOPO_FILE=redacted-file-1"])");
}

TEST(ReportCommand, GivesTheBytesAndTheExitCodeOfTheOriginal) {
  const Scratch home;
  EXPECT_EQ(run_to_files(home, {"check", "--simulate", "h100x8-busy", "--fault", "overheat@3"}, "a-").status,
            1);
  EXPECT_EQ(run_to_files(home, {"report", home.path("a-r.json")}, "b-").status, 1);
  for (const std::string name : report_files) {
    EXPECT_THAT(saved(home, "a-" + name), HasSubstr("temperature"));
    EXPECT_TRUE(saved(home, "a-" + name) == saved(home, "b-" + name)) << name;
  }
}

TEST(ReportCommand, ShowsSavedFindingsWithoutJudgingAgain) {
  const Scratch home;
  auto document = run(home, {"check", "--simulate", "h100", "--json"}).json();
  document["verdict"] = document["findings"][0]["status"] = "fail";
  document["findings"][0]["summary"] = "=Saved words.";
  const Outcome outcome = run(home, {"report", home.write("r.json", document.dump()), "--format", "csv"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, HasSubstr(",'=Saved words.,"));
}

TEST(ReportCommand, ShowsStatusAndProfile) {
  const Scratch home;
  for (const char* command : {"status", "profile"}) {
    const Outcome original = run_to_files(home, {command, "--simulate", "h100x8-busy"}, "");
    const Outcome again = run(home, {"report", home.path("r.json")});
    EXPECT_EQ(again.status, 0);
    EXPECT_THAT(again.out, HasSubstr("H100"));
    EXPECT_EQ(split_lines(again.out).back(), split_lines(original.out).back());
  }
}

TEST(ReportCommand, NamesWhatIsWrongWithAFile) {
  const Scratch home;
  const std::string whole = run(home, {"check", "--simulate", "h100", "--json"}).out;
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "is empty"},
      {"NVIDIA-SMI", "--from"},
      {whole.substr(0, whole.size() / 2), "cut short"},
      {"{\"a\":" + std::string(100, '['), "nested"},
      {R"({"schema": 2, "kind": "check"})", "schema 2"},
      {R"({"schema": 1, "kind": "check"})", "damaged"},
      {"{,}", "not valid JSON"},
      {"{}", "lacks"}};
  for (const auto& [content, complaint] : cases) {
    const Outcome outcome = run(home, {"report", home.write("bad.json", content)});
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr(complaint));
  }
}

TEST(CheckCommand, SaysThatAnInputIsCut) {
  const Scratch home;
  const std::string whole = run(home, {"status", "--simulate", "h100x8", "--json"}).out;
  const Outcome outcome =
      run_to_files(home, {"check", "--from", home.write("cut", whole.substr(0, whole.size() / 2))}, "");
  EXPECT_THAT(outcome.out, HasSubstr("CUT"));
  for (const char* name : report_files) EXPECT_THAT(saved(home, name), HasSubstr("input-cut"));
}

TEST(ExpectFile, ReadsValuesAndLeavesTheRestUnset) {
  const auto expected = parse_expectations(
      "model = 'A\u00a0B'\ngpu_count = 4\necc = false\nignored_xids = [31]\n[floors]\nall-reduce = 430.5\n"
      "[[specs]]\nmodel = 'X'\npci_ids = ['10DE:FFFF']\npower_watts = 90\n",
      "e");
  ASSERT_TRUE(expected) << expected.error().message;
  EXPECT_EQ(expected->model, "A B");
  EXPECT_EQ(expected->gpu_count, 4);
  EXPECT_EQ(expected->ecc, false);
  EXPECT_FALSE(expected->pcie_width);
  EXPECT_TRUE(expected->ignored_xids.contains(31));
  EXPECT_EQ(expected->floors.at("all-reduce"), 430.5);
  EXPECT_EQ(find_spec({.pci_id = "10de:ffff"}, expected->specs).value_or(Spec{}).power_watts, 90);
}

TEST(ExpectFile, RefusesWhatWouldQuietlyLoosenTheCheck) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"[floors]\nall_reduce = 1",
       "line 2: 'floors.all_reduce' is not a measurement. Did you mean 'all-reduce'?"},
      {"gpu_cont = 8", "Did you mean 'gpu_count'?"},
      {"gpu_count = 7.5", "whole number"},
      {"version = 2", "newer"},
      {"\n", "is empty"},
      {"[[specs]]\nmodel = 'X'\npci_ids = ['2330']", "10de:2330"}};
  for (const auto& [text, complaint] : cases) {
    const auto expected = parse_expectations(text, "e");
    ASSERT_FALSE(expected) << text;
    EXPECT_THAT(expected.error().message, HasSubstr(complaint));
  }
}

TEST(Tenant, IsToldWhatToTellTheProviderOnlyForStepsOutOfReach) {
  const auto action_in = [](const System& system, Step step, bool needs_host) {
    const Capture capture{.inventory = {.system = system, .gpus = {{.index = 2, .serial = "165"}}}};
    Findings findings{{.gpu = 2,
                       .summary = "Bad.",
                       .evidence = {{"rows", 9.0}},
                       .step = step,
                       .action = "Do it.",
                       .needs_host = needs_host}};
    address_provider(capture, findings);
    return findings[0].action;
  };
  const std::string told =
      R"(Tell the provider: "GPU 2 (serial 165): Bad. Evidence: rows=9." Ask them to do this: Do it.)";
  EXPECT_EQ(action_in({.virtual_machine = "kvm"}, Step::reseat, true), told);
  EXPECT_EQ(action_in({.container = "docker"}, Step::reset, false), told);
  EXPECT_EQ(action_in({.virtual_machine = "kvm"}, Step::reboot, false), "Do it.");
  EXPECT_EQ(action_in({.virtual_machine = "wsl"}, Step::reseat, true), "Do it.");
  EXPECT_EQ(action_in({}, Step::reseat, true), "Do it.");
}

}  // namespace
}  // namespace gpuscope::test
