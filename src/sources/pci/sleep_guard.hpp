// Keeps monitoring from costing a laptop its battery. Reading a GPU wakes it, and restarts its idle timer:
// so a sleeping GPU is not read, and an idle one that is known to sleep is left alone for a while.
#pragma once

#include <optional>
#include <string>

#include "base/units.hpp"
#include "model/snapshot.hpp"
#include "os/sysroot.hpp"

namespace gpuscope {

class SleepGuard {
 public:
  SleepGuard(const os::Sysroot& root, const std::string& pci_address);

  // If the GPU must not be touched now, the sample to report in place of reading it.
  std::optional<GpuSample> hands_off(Instant now);
  // Tells the guard what a reading of the GPU showed.
  void observe(bool idle, Instant now);

 private:
  bool has_slept_before() const;

  os::Sysroot root_;
  std::string power_folder_;
  bool may_sleep_ = false;
  std::optional<Instant> control_read_;
  std::optional<Instant> idle_since_;
  Instant rest_until_;
  Instant next_rest_;
};

}  // namespace gpuscope
