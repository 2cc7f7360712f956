// A log's text, read and judged.
#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "analysis/health/checks.hpp"
#include "base/text.hpp"
#include "formats/import/log/reader.hpp"

namespace gpuscope::test {

inline KernelLog read_log(std::string_view text) {
  KernelLogReader reader;
  for (const std::string_view line : split_lines(text)) reader.add(line);
  return reader.finish();
}

struct LogQuestion {
  std::vector<Gpu> gpus;
  std::vector<Gpu> hidden_gpus;
  Expectations expected;
  std::optional<Duration> since;
};

inline Findings judge_log(KernelLog log, const LogQuestion& question = {}) {
  const Capture capture{.inventory = {.gpus = question.gpus, .hidden_gpus = question.hidden_gpus},
                        .snapshots = {{.gpus = std::vector<GpuSample>(question.gpus.size())}},
                        .kernel_log = std::move(log)};
  Findings findings;
  check_kernel_log({capture, question.expected, question.since}, findings);
  return findings;
}

inline Findings judge_log(std::string_view text, const LogQuestion& question = {}) {
  return judge_log(read_log(text), question);
}

// "kernel-log pass, xid pass@2"
inline std::string outline(const Findings& findings) {
  std::vector<std::string> parts;
  parts.reserve(findings.size());
  for (const Finding& f : findings)
    parts.push_back(fmt::format("{} {}{}", f.id, name_of(f.status), f.gpu ? fmt::format("@{}", *f.gpu) : ""));
  return join(parts, ", ");
}

inline std::string logged_evidence(const Finding& finding, std::string_view key) {
  const auto found = std::ranges::find(finding.evidence, key, &Evidence::key);
  if (found == finding.evidence.end()) return "";
  const auto* text = std::get_if<std::string>(&found->value);
  return text != nullptr ? *text : format_number(std::get<double>(found->value));
}

}  // namespace gpuscope::test
