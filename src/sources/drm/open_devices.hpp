// Which processes have an accelerator's device node open, from /proc/PID/fd.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/units.hpp"
#include "os/sysroot.hpp"

namespace gpuscope {

struct OpenDevice {
  int pid = 0;
  std::string descriptor;  // "7"
  std::string node;        // "/dev/dri/renderD128"
};

class OpenDevices {
 public:
  explicit OpenDevices(os::Sysroot root) : root_(std::move(root)) {}

  // Drops what has been closed. A search for new ones visits every open file of the machine, so that
  // happens only every few seconds.
  void refresh(Instant now);

  // In order of process id.
  const std::vector<OpenDevice>& all() const { return open_; }
  std::set<int> holders_of(std::string_view node) const;
  // Why there may be more.
  std::optional<Reason> missing() const { return missing_; }

 private:
  void search();
  void search_process(int pid);

  os::Sysroot root_;
  std::vector<OpenDevice> open_;
  std::optional<Reason> missing_;
  std::optional<Instant> searched_;
};

}  // namespace gpuscope
