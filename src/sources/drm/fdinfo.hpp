// What a DRM driver says of one client in /proc/PID/fdinfo/FD (the kernel's drm-usage-stats format).
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "model/reading.hpp"

namespace gpuscope {

struct DrmEngine {
  // Nanoseconds, or cycles where there is a total.
  double busy = 0;
  std::optional<double> total_cycles;
  // How many engines of this kind share the counter.
  double capacity = 1;
};

struct DrmClient {
  std::string pci_address;
  std::string id;
  // amdgpu leaves out the engines that the client has never used.
  std::map<std::string, DrmEngine> engines;
  Reading device_bytes;
  Reading system_bytes;
};

// Nothing if the driver writes no statistics.
std::optional<DrmClient> parse_fdinfo(std::string_view text);

}  // namespace gpuscope
