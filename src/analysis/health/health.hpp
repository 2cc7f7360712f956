// Judges a capture. The same checks serve a live machine and a paste.
#pragma once

#include <optional>
#include <vector>

#include "model/capture.hpp"
#include "model/expectations.hpp"
#include "model/finding.hpp"

namespace gpuscope {

struct HealthQuestion {
  const Capture& capture;
  const Expectations& expected;
  // Events older than this are history.
  std::optional<Duration> since;

  std::optional<Spec> spec_of(const Gpu& gpu) const { return find_spec(gpu, expected.specs); }
};

using Findings = std::vector<Finding>;

Findings judge_health(const HealthQuestion& question);

}  // namespace gpuscope
