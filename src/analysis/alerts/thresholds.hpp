// The threshold alerts: which hold for a GPU at one moment.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "model/alert.hpp"
#include "model/inventory.hpp"
#include "model/snapshot.hpp"

namespace gpuscope {

struct AlertRule {
  bool enabled = true;
  std::optional<double> threshold;
  Duration hold;  // how long the condition must last, and how long it must be over
};

struct AlertSettings {
  // In °C. Unset: the GPU's own limit, at which it slows down.
  AlertRule temperature{.hold = std::chrono::seconds(10)};
  // In percent of the total. Serving engines and PyTorch's cache take 90% and more on purpose.
  AlertRule memory{.threshold = 98, .hold = std::chrono::minutes(1)};
  // In percent of the limit. Running at the limit is normal, and so are brief peaks above it.
  AlertRule power{.threshold = 110, .hold = std::chrono::seconds(30)};
  AlertRule lost_gpu{.hold = Duration(0)};
};

struct Breach {
  enum class State { no, yes, unknown };

  State state = State::unknown;
  std::string summary;
};

struct AlertKind {
  std::string_view id;
  AlertRule AlertSettings::* rule;
  Severity severity;
  std::string_view action;
  Breach (*test)(const AlertRule&, const Gpu&, const GpuSample&);
};

std::span<const AlertKind> alert_kinds();

}  // namespace gpuscope
