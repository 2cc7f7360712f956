// Seeded properties: no way of saving or pasting an output changes what is read, and no cut crashes a reader.
#include <random>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "base/encoding.hpp"
#include "formats/capture_json.hpp"
#include "formats/import/paste/paste.hpp"
#include "support/corpus.hpp"

namespace gpuscope::test::paste {
namespace {

constexpr auto own_outputs = std::to_array({query, csv, dmon, nccl, dmesg, status});

struct LineChange {
  std::string_view before;
  std::string_view after = "\n";
  bool is_time = false;
};

constexpr auto line_changes = std::to_array<LineChange>({{"", "\r\n"},
                                                         {"", "\r"},
                                                         {"\x1B[1;32m", "\x1B[0m\x1B[K\n"},
                                                         {"> "},
                                                         {">> "},
                                                         {"    "},
                                                         {"\u00A0\u00A0"},
                                                         {"[1,0]<stdout>:"},
                                                         {" 0: "},
                                                         {"node1: "},
                                                         {"[pod/job-0/main] "},
                                                         {"worker-1  | "},
                                                         {"2025-03-04T10:00:00.1234567Z ", "\n", true},
                                                         {"[2025-03-04 10:00:00] ", "\n", true},
                                                         {"Mar 04 10:00:00 ", "\n", true},
                                                         {"10:00:00 ", "\n", true},
                                                         {"2025-03-04T10:00:00Z 3: ", "\n", true}});

std::string widened(std::string_view text, std::size_t unit_bytes, bool big_endian) {
  std::string bytes;
  for (std::size_t at = 0; at < text.size();) {
    char32_t c = static_cast<unsigned char>(text[at++]);
    const unsigned tail = c < 0x80 ? 0 : c < 0xE0 ? 1 : 2;
    if (tail > 0) c &= 0x3FU >> tail;
    for (unsigned i = 0; i < tail; ++i) c = c << 6U | (text[at++] & 0x3FU);
    for (std::size_t i = 0; i < unit_bytes; ++i)
      bytes += static_cast<char>(c >> 8 * (big_endian ? unit_bytes - 1 - i : i));
  }
  return bytes;
}

std::string saved_somehow(std::string text, std::mt19937& random) {
  switch (random() % 3) {
    case 0:
      text = "user@node1:~/work$ ./show\n" + text + "user@node1:~/work$ \n";
      break;
    case 1:
      text = "This is what I get:\n\n```text\n" + text + "```\n";
      break;
    default:
      break;
  }
  if (random() % 2 == 0) text.insert(0, "\uFEFF");
  if (random() % 3 == 0) text = widened(text, random() % 4 == 0 ? 4 : 2, random() % 2 == 0);
  return random() % 4 == 0 ? gzipped(std::move(text)) : text;
}

std::string outcome_of(const Result<Capture>& capture) {
  return capture ? dump_json(capture_json(*capture)) : capture.error().message;
}

void expect_same_outcome(const std::string& actual, const std::string& expected, std::string_view change) {
  if (actual == expected) return;
  const auto at = static_cast<std::size_t>(std::ranges::mismatch(actual, expected).in1 - actual.begin());
  const std::size_t from = at - std::min<std::size_t>(at, 60);
  ADD_FAILURE() << "'" << change << "' gives\n"
                << actual.substr(from, 160) << "\nand not\n"
                << expected.substr(from, 160);
}

// Tries every `step`th change, from a seeded start.
void expect_resaving_changes_nothing(std::string_view text, std::size_t step, std::mt19937& random) {
  const auto clean = imported({text});
  ASSERT_TRUE(clean) << clean.error().message;
  const std::string expected = outcome_of(clean);
  for (std::size_t i = random() % step; i < line_changes.size(); i += step) {
    const LineChange& change = line_changes.at(i);
    // A time before a log line that had none is news.
    if (change.is_time && !clean->kernel_log.missing && text != dmesg) continue;
    const std::string bytes = saved_somehow(around_lines(text, change.before, change.after), random);
    expect_same_outcome(outcome_of(imported({bytes}, 1 + random() % 700)), expected,
                        fmt::format("{}...{}", change.before, change.after));
  }
  expect_same_outcome(outcome_of(imported({text, text})), expected, "twice");
  expect_same_outcome(dump_json(capture_json(*read_capture_json(capture_json(*clean)))), expected, "stored");
}

void expect_cuts_are_read(std::string_view bytes, int cuts, std::mt19937& random) {
  for (int i = 0; i < cuts; ++i) {
    const std::size_t end = random() % bytes.size();
    const std::size_t start = i % 3 == 2 ? random() % (end + 1) : 0;
    const auto capture = imported({bytes.substr(start, end - start)});
    if (!capture) {
      EXPECT_EQ(capture.error().kind, Error::Kind::bad_input);
      continue;
    }
    ASSERT_FALSE(capture->snapshots.empty());
    for (const Snapshot& snapshot : capture->snapshots)
      ASSERT_EQ(snapshot.gpus.size(), capture->inventory.gpus.size());
  }
}

TEST(Resaving, ChangesNothing) {
  std::mt19937 random(1);
  for (const std::string_view text : own_outputs) {
    SCOPED_TRACE(text.substr(0, 40));
    expect_resaving_changes_nothing(text, 1, random);
  }
}

TEST(Resaving, NoCutCrashesAReader) {
  std::mt19937 random(2);
  for (const std::string_view text : own_outputs) {
    expect_cuts_are_read(text, 60, random);
    expect_cuts_are_read(gzipped(std::string(text)), 10, random);
  }
}

class ResavingCorpus : public CorpusTest, public testing::WithParamInterface<const char*> {};

TEST_P(ResavingCorpus, ChangesNothingAndNoCutCrashes) {
  std::mt19937 random(3);
  const auto names = os::list_directory(corpus_path(GetParam()));
  ASSERT_TRUE(names);
  for (const std::string& name : *names) {
    SCOPED_TRACE(name);
    const std::string whole = decode_text(corpus_file(fmt::format("{}/{}", GetParam(), name)));
    // Long files repeat themselves, so their start stands for them.
    constexpr std::size_t longest = 12'000;
    const std::string text =
        around_lines(whole.size() > longest ? whole.substr(0, whole.rfind('\n', longest)) : whole, "");
    expect_resaving_changes_nothing(text, text.size() < 3000 ? 2 : 5, random);
    expect_cuts_are_read(text, 3, random);
  }
}

INSTANTIATE_TEST_SUITE_P(Folders, ResavingCorpus,
                         testing::Values("dcgmi-diag", "gpu-burn", "ibstat", "kernel-log", "nccl-tests",
                                         "nvbandwidth", "nvidia-smi/apps", "nvidia-smi/csv",
                                         "nvidia-smi/dmon", "nvidia-smi/other", "nvidia-smi/query",
                                         "nvidia-smi/xml", "perftest", "rocm-smi"));

}  // namespace
}  // namespace gpuscope::test::paste
