// What healthy GPUs measure, from data/healthy-values.tsv.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/measurement.hpp"

namespace gpuscope {

// What a figure is held against, in its unit.
struct Yardstick {
  std::optional<double> healthy;
  double floor = 0;        // less is a warning
  double fails_below = 0;  // 0 never fails
  bool can_pass = true;    // false for a floor so low that meeting it proves nothing
  std::string harmless_if;
  std::string source;
};

struct HealthyValue {
  struct Condition {
    std::string_view key;
    double value = 0;
    bool is_minimum = false;
  };

  std::vector<std::string_view> measurements;
  std::vector<std::string_view> models;
  std::vector<Condition> conditions;
  Yardstick yardstick;

  bool is_for(std::string_view measurement, std::string_view model) const;
  bool covers(const Measurement& measurement) const;
};

// In the order in which they are tried.
std::span<const HealthyValue> healthy_values();

}  // namespace gpuscope
