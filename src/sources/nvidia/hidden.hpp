// Tells a GPU that is kept from this process on purpose from one that is broken. It asks nothing of NVML, so
// it holds while the driver fails too.
#pragma once

#include <string>

#include "os/sysroot.hpp"

namespace gpuscope::nvidia {

// A container leaves out the device files of the GPUs that it hides, and a cgroup refuses them.
class Confinement {
 public:
  explicit Confinement(const os::Sysroot& root);

  // Finding a GPU's device file can wake it, so for a sleeping one only the container's own list counts.
  bool hides(const std::string& pci_address, bool is_asleep) const;
  // For a GPU that the running driver does not list, where the driver's files are not there to ask.
  bool may_hide_unlisted() const { return in_container_ && !has_driver_files_; }

 private:
  os::Sysroot root_;
  bool in_container_ = false;
  bool has_driver_files_ = false;
  bool refuses_some_ = false;
};

}  // namespace gpuscope::nvidia
