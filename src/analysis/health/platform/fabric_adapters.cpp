// Fabric links that keep dropping, and like adapters with unlike firmware.
#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "analysis/health/checks.hpp"
#include "analysis/health/platform/rails.hpp"
#include "base/text.hpp"

namespace gpuscope {

void check_fabric_flaps(const HealthQuestion& question, Findings& findings) {
  constexpr double flaps_per_day = 5;
  constexpr double seconds_per_day = 86400;
  const Platform& platform = question.capture.platform;
  const double days = platform.uptime_seconds.value().value_or(0) / seconds_per_day;
  // The counter has eight bits and stops at their end.
  constexpr double counter_end = 255;
  const double too_many = std::clamp(flaps_per_day * days, flaps_per_day, counter_end);
  for (const FabricPort& port : platform.fabric_ports) {
    if (port.times_down.value() < too_many) continue;
    const std::string span =
        days > 0 ? fmt::format(" in {} hours of uptime", format_number(days * 24, 1)) : "";
    findings.push_back({.id = "fabric-flaps",
                        .status = Status::warn,
                        .summary = fmt::format("The link of {} has gone down {} times{}.", name_of(port),
                                               *port.times_down, span),
                        .evidence = {{"port", name_of(port)}, {"times_down", *port.times_down}},
                        .step = Step::reseat,
                        .action = "The counter has no dates, so check again later. If it grows, clean or "
                                  "replace the cable and transceivers.",
                        .needs_host = true});
  }
}

void check_fabric_firmware(const HealthQuestion& question, Findings& findings) {
  for (const PortGroup& group : group_like_ports(question.capture.platform)) {
    // Each board of one chip has firmware of its own.
    std::map<std::string_view, std::map<std::string_view, std::vector<std::string>>> by_board;
    for (const FabricPort* port : group) {
      if (!port->firmware.empty() && !port->model.empty())
        by_board[port->board][port->firmware].push_back(name_of(*port));
    }
    for (const auto& [board, by_firmware] : by_board) {
      if (by_firmware.size() < 2) continue;
      Finding finding{.id = "fabric-firmware",
                      .status = Status::warn,
                      .step = Step::fix_setting,
                      .action = "Bring the adapters to one firmware version.",
                      .needs_host = true};
      std::vector<std::string> parts;
      parts.reserve(by_firmware.size());
      for (const auto& [firmware, names] : by_firmware)
        parts.push_back(fmt::format("{} on {}", firmware, join(names, ", ")));
      finding.summary =
          fmt::format("The {} adapters differ in firmware: {}.", group.front()->model, join(parts, "; "));
      finding.evidence = {{"model", group.front()->model}, {"firmware", join(parts, "; ")}};
      findings.push_back(std::move(finding));
    }
  }
}

}  // namespace gpuscope
