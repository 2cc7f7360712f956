// A judgement: what was looked at, what was seen, and what to do about it.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace gpuscope {

// From the least to the most serious. A pass may carry advice in its action.
enum class Status { not_tested, pass, warn, fail };

inline constexpr auto status_names = std::to_array<std::string_view>({"not_tested", "pass", "warn", "fail"});

constexpr std::string_view name_of(Status status) {
  return status_names.at(static_cast<std::size_t>(status));
}

// The kind of the next step, from the cheapest to the dearest.
enum class Step { none, wait, fix_setting, reset, reboot, inspect, reseat, return_card };

inline constexpr auto step_names = std::to_array<std::string_view>(
    {"none", "wait", "fix_setting", "reset", "reboot", "inspect", "reseat", "return_card"});

constexpr std::string_view name_of(Step step) {
  return step_names.at(static_cast<std::size_t>(step));
}

struct Evidence {
  std::string key;  // with its unit: "limit_watts"
  std::variant<double, std::string> value;
};

struct Finding {
  std::string id;  // the check's: "ecc", "pcie-width"
  Status status = Status::not_tested;
  std::optional<int> gpu;  // its index; unset for the machine as a whole
  // A sentence with the numbers, or with the reason for not_tested. It leaves naming `gpu` to the report.
  std::string summary;
  std::vector<Evidence> evidence;
  Step step = Step::none;
  // What someone with the machine in their hands would do.
  std::string action;
  // The step needs the hardware, the BIOS or the host, so a tenant must ask the provider for it.
  bool needs_host = false;
};

// The worst status among the findings that were tested.
inline Status verdict_of(std::span<const Finding> findings) {
  Status worst = Status::not_tested;
  for (const Finding& finding : findings) worst = std::max(worst, finding.status);
  return worst;
}

}  // namespace gpuscope
