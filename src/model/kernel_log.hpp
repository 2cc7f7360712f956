// The lines of a kernel log that bear on a machine's health.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/reading.hpp"

namespace gpuscope {

struct KernelEvent {
  enum class Kind { xid, sxid, other };

  Kind kind = Kind::other;
  std::string pci_address;
  // How long before the log's end it was, where the lines carry times.
  std::optional<double> age_seconds;
  std::string line;
};

struct KernelLog {
  // Why there is no log to judge. A log that could not be read is never a log without faults.
  std::optional<Reason> missing = Reason::unsupported;
  std::vector<KernelEvent> events;  // oldest first
};

}  // namespace gpuscope
