// What each kind of logged event means while it is current. incidents.cpp turns these into findings.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/health/health.hpp"
#include "model/xid.hpp"

namespace gpuscope::klog {

struct Case {
  const HealthQuestion& question;
  const std::map<int, XidMeaning>& xids;
  const KernelEvent& event;
  // Those that are being judged: the current ones, or all of an event that is history.
  std::vector<LogBurst> bursts;

  double count() const;
};

// Rulings with one id and one subject make one finding.
struct Ruling {
  std::string_view id;
  Status status = Status::warn;
  Step step = Step::none;
  std::string what;  // a clause: "the GPU fell off the bus (Xid 79)"
  std::string action;
  std::string subject;        // a GPU's PCI address, another device, or empty for the machine
  bool is_lasting = false;    // it still warns once it is history
  bool is_follow_on = false;  // it leads a finding only where nothing else is as grave
};

// Unset for an event that is of no account.
using Rule = std::optional<Ruling>(const Case&);

Rule rule_on_xid, rule_on_sxid, rule_on_aer, rule_on_limited_link, rule_on_link_down, rule_on_plain_event;

// A card's functions share one link, and an Xid names no function.
bool is_same_card(std::string_view left, std::string_view right);
const Gpu* find_card(const std::vector<Gpu>& gpus, std::string_view address);
// The window in force: the one asked for, a day for a live log, and none for a file.
std::optional<Duration> window_of(const HealthQuestion& question);

}  // namespace gpuscope::klog
