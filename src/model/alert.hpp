// A condition that holds now and that someone should know of.
#pragma once

#include <string>
#include <string_view>

#include "base/units.hpp"

namespace gpuscope {

enum class Severity { warning, critical };

constexpr std::string_view name_of(Severity severity) {
  return severity == Severity::critical ? "critical" : "warning";
}

struct Alert {
  std::string id;  // the rule's
  int gpu = 0;
  Severity severity = Severity::warning;
  std::string summary;
  std::string action;
  Timestamp since;
};

}  // namespace gpuscope
