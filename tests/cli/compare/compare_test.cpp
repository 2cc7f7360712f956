#include <random>

#include <gmock/gmock.h>

#include "acceptance/tested_node.hpp"
#include "formats/compare/digest.hpp"
#include "os/files.hpp"

namespace gpuscope::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

// Copies of one real report, as a user's script would edit them. Its keys come out sorted, with the capture
// first.
struct Reports {
  json node(const std::string& name) {
    json copy = original;
    copy["capture"]["inventory"]["system"]["hostname"] = name;
    for (json& figure : copy["measurements"])
      figure["value"] = figure["value"].get<double>() * spread(source);
    return copy;
  }

  std::string save(const std::string& name, const std::function<void(json&)>& change = {}) {
    json report = node(name);
    if (change) change(report);
    return home.write("all/" + name + ".json", report.dump());
  }

  Tested compare(Arguments words) const {
    words.insert(words.begin(), {"compare", "--json"});
    return Tested(run(home, words));
  }

  Scratch home;
  json original = run(home, {"test", "--json", "--simulate", four_h100s(home), "--only", "compute"}).json();
  std::mt19937 source{1};
  std::uniform_real_distribution<double> spread{0.99, 1.01};
};

std::function<void(json&)> scaled(const std::string& id, int gpu, double share) {
  return [=](json& report) {
    for (json& figure : report["measurements"]) {
      if (figure["id"] == id && figure["gpu"] == gpu) figure["value"] = figure["value"].get<double>() * share;
    }
  };
}

TEST(Compare, ListsOutliersInSpeedFirmwareAndSettings) {
  Reports reports;
  for (int i = 0; i < 9; ++i) reports.save("sound-" + std::to_string(i));
  reports.save("sound-0", [](json& report) {
    json& threads = report["capture"]["inventory"]["system"]["cpu_threads"];
    threads = threads.get<double>();
  });
  EXPECT_EQ(reports.compare({reports.home.path("all")}).report["verdict"], "pass");

  reports.save("slow", scaled("gemm-bf16", 2, 0.85));
  reports.save("fast", scaled("gemm-bf16", 2, 1.2));
  reports.save("stale", [](json& report) {
    report["capture"]["inventory"]["gpus"][1]["firmware"] = "96.00.30.00.01";
  });
  reports.save("capped", [](json& report) {
    report["capture"]["snapshots"][0]["gpus"][3]["readings"]["power_limit_watts"] = 500;
  });
  const Tested found = reports.compare({reports.home.path("all"), "-o", reports.home.path("c.json")});
  EXPECT_THAT(found.text_of("gemm-bf16", 2), testing::StartsWith("slow: gemm-bf16 gives 6"));
  EXPECT_EQ(found.text_of("vbios", -1),
            "stale: vbios is 96.00.30.00.01, where 13 of 13 have 96.00.A5.00.01.");
  EXPECT_THAT(found.text_of("power-limit", -1), testing::StartsWith("capped: power-limit is 500"));
  EXPECT_EQ(std::ranges::count(found.complaints(), '\n'), 3) << found.complaints();
  EXPECT_EQ(found.status, 1);
  EXPECT_EQ(found.report["compare"]["distributions"][0]["count"], 52);
  EXPECT_THAT(run({"report", reports.home.path("c.json")}).out, HasSubstr("FAIL: slow."));
}

TEST(Compare, TwoReportsWithNoBaselinePointToIt) {
  Reports reports;
  const std::string first = reports.save("a");
  const std::string second = reports.save("b");
  const auto hint = HasSubstr("--baseline");
  EXPECT_THAT(run(reports.home, {"compare", first, second}).out, hint);
  EXPECT_THAT(run(reports.home, {"compare", first, second, reports.save("c")}).out, testing::Not(hint));
  EXPECT_THAT(run(reports.home, {"compare", first, second, "--baseline", first}).out, testing::Not(hint));
}

TEST(Compare, AWideFleetHasNoOutliersInItsOwnSpread) {
  Reports reports;
  reports.spread = std::uniform_real_distribution(0.9, 1.1);
  for (int i = 0; i < 12; ++i) reports.save(std::to_string(i));
  EXPECT_EQ(reports.compare({reports.home.path("all")}).complaints(), "");
}

TEST(Compare, UnlikeReportsAreNamedAndNotAveraged) {
  Reports reports;
  for (const char* name : {"a", "b", "c"}) reports.save(name);
  const auto halved = [](const std::function<void(json&)>& change) {
    return [=](json& report) {
      scaled("gemm-bf16", 0, 0.5)(report);
      change(report);
    };
  };
  reports.save("longer", halved([](json& report) { report["test"]["level"] = "burn-in"; }));
  reports.save("real", halved([](json& report) { report["simulated"] = false; }));
  reports.save("older", halved([](json& report) {
                 for (json& gpu : report["capture"]["inventory"]["gpus"]) gpu["name"] = "NVIDIA A100";
               }));
  reports.save("partial", [](json& report) { report["measurements"] = json::array(); });
  const Tested found = reports.compare({reports.home.path("all")});
  EXPECT_EQ(found.complaints(), "");
  for (const char* name : {"longer: not compared", "real: not compared", "older: not compared"})
    EXPECT_THAT(found.said_of("unlike"), HasSubstr(name));
  EXPECT_THAT(found.said_of("missing-figures"), testing::StartsWith("partial: "));
  EXPECT_EQ(found.report["compare"]["distributions"][0]["count"], 12);
  EXPECT_EQ(reports.compare({reports.home.path("all/a.json"), reports.home.path("all/older.json")}).status,
            3);
}

TEST(Compare, TheLimitSetsTheExitCode) {
  Reports reports;
  reports.spread = std::uniform_real_distribution(1.0, 1.0);
  const std::string before = reports.save("before");
  const std::string after = reports.save("after", scaled("gemm-fp8", 3, 0.92));
  const auto with = [&](const std::string& report, Arguments more) {
    more.insert(more.end(), {report, "--baseline", before});
    return reports.compare(more);
  };
  const Tested warned = with(after, {});
  EXPECT_THAT(warned.text_of("gemm-fp8", 3), HasSubstr("from 1310 to 1205 TFLOP/s, 8.0% worse"));
  EXPECT_EQ(warned.status, 0);
  EXPECT_EQ(with(after, {"--max-regression", "7.9%"}).status, 1);
  EXPECT_EQ(with(after, {"--max-regression", "8"}).report["verdict"], "pass");
  EXPECT_EQ(with(reports.save("short", [](json& report) { report["measurements"].erase(0); }),
                 {"--max-regression", "5"})
                .status,
            3);
  EXPECT_EQ(with(reports.save("broken", [](json& report) { report["verdict"] = "fail"; }),
                 {"--max-regression", "5"})
                .status,
            1);
}

TEST(Compare, AFolderHoldsEachNodeAgainstItsOwnPast) {
  Reports before;
  Reports after;
  for (Reports* reports : {&before, &after}) {
    reports->save("always-slow", scaled("gemm-bf16", 0, 0.8));
    reports->save("worn", scaled("gemm-bf16", 1, reports == &after ? 0.9 : 1));
  }
  after.save("new");
  const Tested found =
      after.compare({after.home.path("all"), "--baseline", before.home.path("all"), "--max-regression", "5"});
  EXPECT_THAT(found.blamed(), testing::ElementsAre(1));
  EXPECT_THAT(found.said_of("unlike"), HasSubstr("new.json: the baseline has 0 reports of this node"));
}

TEST(Compare, ASweepThatStoppedEarlyIsStillComparedAndMixedGpusAreNotPooled) {
  Reports reports;
  for (const char* name : {"a", "b", "c", "slow"}) {
    reports.save(name, [is_slow = name[0] == 's'](json& report) {
      report["capture"]["inventory"]["gpus"][3]["name"] = "Tesla T4";
      scaled("gemm-bf16", 3, 0.1)(report);
      report["measurements"].push_back(
          {{"id", "all-reduce"},
           {"value", is_slow ? 40 : 478},
           {"unit", "GB/s"},
           {"tool", "gpuscope test"},
           {"conditions", {{"message_bytes", is_slow ? 268435456 : 4294967296}}}});
    });
  }
  EXPECT_EQ(reports.compare({reports.home.path("all")}).complaints(),
            "null \"slow: all-reduce gives 40 GB/s, 92% under the median of 4, 478.\"\n");
}

TEST(Compare, RunsAreHeldToTheirTimeAndItsInterval) {
  needs_posix("the command true");
  const Scratch home;
  run(home, {"run", "--simulate", "h100", "-o", home.path("run.json"), "--", "true"});
  const json original = json::parse(*os::read_file(home.path("run.json"), 1 << 24));
  const auto saved = [&](const char* name, double seconds, double margin, int exit_status = 0) {
    json report = original;
    report.update({{"seconds", seconds},
                   {"seconds_interval", {seconds - margin, seconds + margin}},
                   {"energy_joules", 500},
                   {"exit_status", exit_status}});
    return home.write(name, report.dump());
  };
  const auto verdict_of = [&](const std::string& after, double margin) {
    return run(home, {"compare", after, "--baseline", saved("before.json", 10, margin), "--max-regression",
                      "3", "--json"})
        .json()["verdict"];
  };
  EXPECT_EQ(verdict_of(saved("after.json", 10.2, 0.05), 0.05), "pass");
  EXPECT_EQ(verdict_of(saved("after.json", 8, 0.05), 0.05), "pass");
  EXPECT_EQ(verdict_of(saved("after.json", 10.5, 0.05), 0.05), "fail");
  EXPECT_EQ(verdict_of(saved("after.json", 10.5, 0.6), 0.6), "warn");
  EXPECT_EQ(verdict_of(saved("after.json", 0.1, 0, 1), 0.05), "fail");

  const auto text_of = [&](double margin, const char* only) {
    return run(home, {"compare", saved("after.json", 10.1, margin), "--baseline",
                      saved("before.json", 10, margin), "--max-regression", "3", "--only", only});
  };
  EXPECT_THAT(text_of(0.6, "seconds").out, testing::HasSubstr("8.5%"));
  EXPECT_THAT(text_of(0.1, "seconds").out, testing::Not(testing::HasSubstr("noise")));
  EXPECT_THAT(text_of(0.6, "energy_joules").out, testing::Not(testing::HasSubstr("seconds")));
  EXPECT_THAT(text_of(0.1, "second").err, testing::HasSubstr("Did you mean 'seconds'?"));
  EXPECT_EQ(text_of(0.1, "second").status, 2);
}

TEST(Compare, BadInputIsNamed) {
  Reports reports;
  const std::string good = reports.save("a");
  reports.save("b");
  const std::string text = reports.original.dump(2);
  for (const auto& [words, complaint] : std::vector<std::pair<Arguments, std::string>>{
           {{good}, "nothing to be compared with"},
           {{good, reports.home.write("cut.json", text.substr(0, text.size() / 2))}, "cut.json is cut short"},
           {{good, reports.home.write("log.txt", "NVRM: Xid")}, "log.txt is not a report"},
           {{good, reports.home.write("status.json", R"({"schema": 1, "kind": "status"})")},
            "is a 'status' document"},
           {{good, reports.home.write("new.json", R"({"schema": 2, "kind": "test"})")}, "Use a newer one"},
           {{good, good + "x"}, "a.jsonx"},
           {{good, "--baseline", good, "--max-regression", "-3"}, "not a number from 0"}}) {
    Arguments all = words;
    all.insert(all.begin(), "compare");
    const Outcome outcome = run(reports.home, all);
    EXPECT_THAT(outcome.err, HasSubstr(complaint));
    EXPECT_EQ(outcome.status, 2) << complaint;
  }
  reports.home.write("all/full-disk.json", "");
  const Tested rest = reports.compare({reports.home.path("all")});
  EXPECT_THAT(rest.text_of("unreadable", -1), HasSubstr("full-disk.json is empty"));
  EXPECT_EQ(rest.status_of("speed", -1), "pass");
}

TEST(Digest, EveryStartOfAReportAsksForMoreOrGivesTheWholeResult) {
  const Scratch home;
  const std::string text = run(home, {"test", "--json", "--simulate", "h100", "--only", "bandwidth"}).out;
  const ReportDigest whole = read_digest(text)->value();
  EXPECT_THAT(whole.facts, testing::Contains(DigestFact{"ecc", "on"}));
  int early = 0;
  for (std::size_t size = 0; size < text.size(); size += 499) {
    const auto part = read_digest(std::string_view(text).substr(0, size));
    ASSERT_TRUE(part) << size;
    if (!*part) continue;
    ++early;
    EXPECT_EQ((*part)->facts, whole.facts);
    EXPECT_EQ((*part)->figures.size(), whole.figures.size());
  }
  EXPECT_GT(early, 0);
}

TEST(Digest, RefusesAFigureThatNothingMeasures) {
  for (const std::string value : {"1e308", "5e-300"}) {
    const auto digest = read_digest(
        R"({"schema": 1, "kind": "test", "capture": {}, "measurements": [{"id": "gemm", "value": )" + value +
        "}]}");
    ASSERT_FALSE(digest) << value;
    EXPECT_THAT(digest.error().message, HasSubstr("is damaged: its gemm is"));
  }
}

TEST(Digest, ReadsEscapesAndBracketsInText) {
  const auto digest = read_digest(
      R"({"notes": ["}]\\", "\"{"], "schema": 1, "kind": "check", "capture": {"inventory": {"system": {"hostname": "n\u00f6de\""}}}})");
  EXPECT_EQ((*digest)->hostname, "nöde\"");
}

}  // namespace
}  // namespace gpuscope::test
