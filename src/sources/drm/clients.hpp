// Each GPU's processes, with their memory and engine time, from DRM fdinfo.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "model/snapshot.hpp"
#include "sources/drm/fdinfo.hpp"
#include "sources/drm/open_devices.hpp"
#include "sources/host/process_names.hpp"

namespace gpuscope {

struct DrmProcess {
  Process process;       // its memory is the device's alone
  Reading system_bytes;  // the RAM that it has given to the GPU
  bool has_run = false;  // some engine has worked for it

  // For a GPU that keeps its data in RAM.
  Process with_system_memory() const;
};

struct DrmUsage {
  std::vector<DrmProcess> processes;  // in order of process id
  // The busiest engine, summed over these processes.
  Reading busy_percent;
  // Why there may be more processes.
  std::optional<Reason> missing;
};

class DrmClients {
 public:
  explicit DrmClients(const os::Sysroot& root) : root_(root), names_(root) {}

  // The usage of each GPU in `awake`, by PCI address. Reading a client can wake its GPU, so a node of any
  // other device is left alone, and while `some_asleep` so is a node that sysfs does not explain.
  std::map<std::string, DrmUsage> read(const OpenDevices& open, const std::set<std::string>& awake,
                                       bool some_asleep, Instant now);

 private:
  using Key = std::pair<std::string, std::string>;  // the PCI address and the client's id
  struct Held {
    int pid = 0;
    DrmClient client;
  };

  std::string address_of(std::string_view node, const std::set<std::string>& awake) const;
  bool only_passes_on(int pid, Instant now);

  os::Sysroot root_;
  ProcessNames names_;
  std::map<Key, Held> earlier_;
  Instant earlier_time_;
};

}  // namespace gpuscope
