// What the sysfs source asks of each family of devices. A reader is made, and used, only while its device
// may be touched. It is dropped when the device sleeps or goes away, so it may keep paths and counters.
#pragma once

#include <string>

#include "model/inventory.hpp"
#include "model/snapshot.hpp"
#include "sources/drm/clients.hpp"
#include "sources/drm/open_devices.hpp"

namespace gpuscope {

class DeviceReader {
 public:
  virtual ~DeviceReader() = default;

  // Adds the facts that only the driver knows.
  virtual void describe(Gpu& /*gpu*/) const {}
  // The paths that it found no longer hold, as after a reload of the driver.
  virtual bool files_moved() const { return false; }
  // Limits, sizes and whatever else is fixed or costly. It is called before the first read(), then seldom.
  virtual Readings read_slow() { return {}; }
  virtual GpuSample read(Instant now) = 0;
  virtual void add_processes(GpuSample& sample, const OpenDevices& /*open*/, const DrmUsage& /*drm*/,
                             Instant /*now*/) {
    sample.processes_missing = Reason::unsupported;
  }
};

// A device with the folder of its files, which ends in a slash.
struct SysfsDevice {
  Gpu gpu;
  std::string folder;
};

// Drivers write 0 for a limit that is off, and for a figure that the hardware does not give.
inline Reading unless_zero(Reading reading) {
  return reading && *reading <= 0 ? Reading(Reason::unsupported) : reading;
}

}  // namespace gpuscope
