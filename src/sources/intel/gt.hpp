// The files of an Intel GPU's GTs, the units that have a clock and an idle state of their own.
#pragma once

#include <string>
#include <vector>

#include "os/sysroot.hpp"
#include "sources/sysfs/reader.hpp"

namespace gpuscope {

struct GtFiles {
  std::string actual_mhz;
  std::string highest_mhz;
  std::string idle_milliseconds;
  std::string idle_enabled;  // i915 only
  std::string throttle_status;
  std::string throttle_reason_prefix;

  bool operator==(const GtFiles&) const = default;
};

// The first is the one that renders and computes.
std::vector<GtFiles> find_gts(const os::Sysroot& root, const SysfsDevice& device);

// As the bits of ClockEvent.
Reading read_throttle_reasons(const os::Sysroot& root, const GtFiles& gt);

}  // namespace gpuscope
