#include "sources/nvidia/gpu_list.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"
#include "os/files.hpp"
#include "os/system.hpp"
#include "sources/host/confinement.hpp"
#include "sources/nvidia/identity.hpp"

namespace gpuscope::nvidia {
namespace {

constexpr std::chrono::seconds reopen_period(10);

// A container leaves out the device files of the GPUs that it hides, and a cgroup refuses them. Where more
// files are usable than the driver lists GPUs, the rest are broken and not hidden.
bool hides_gpus(const os::Sysroot& root, unsigned listed) {
  unsigned usable = 0;
  bool refused = false;
  for (const std::string& name : root.list("dev")) {
    if (!name.starts_with("nvidia") || !parse_integer(name.substr(6))) continue;
    const bool readable = os::may_read(root.path("dev/" + name));
    usable += readable ? 1 : 0;
    refused |= !readable;
  }
  return usable <= listed && (refused || !container_kind(root).empty());
}

nvml::Status open_by_index(const nvml::Library& library, unsigned index, std::list<Slot>& slots,
                           bool thorough) {
  nvml::Handle handle = nullptr;
  if (const auto status = library.nvmlDeviceGetHandleByIndex_v2(index, &handle); status != nvml::success) {
    return status;
  }
  Device device(library, handle);
  const Gpu found = read_pci_identity(device);
  if (device.tally().failed > 0) return device.tally().last_failure;
  auto slot = std::ranges::find_if(
      slots, [&](const Slot& known) { return !known.reader && known.gpu.pci_address == found.pci_address; });
  if (slot == slots.end()) slot = slots.insert(slot, {.gpu = found});
  slot->reader = std::make_unique<GpuReader>(device, slot->gpu, thorough);
  return nvml::success;
}

}  // namespace

void open_all(const nvml::Library& library, const os::Sysroot& root, std::list<Slot>& slots, bool thorough) {
  unsigned listed = 0;
  if (library.nvmlDeviceGetCount_v2(&listed) != nvml::success) return;
  std::list<nvml::Status> failures;
  for (unsigned index = 0; index < listed; ++index) {
    if (const auto status = open_by_index(library, index, slots, thorough); status != nvml::success)
      failures.push_back(status);
  }
  // A GPU that gave no handle gave no address either, so it is one of the PCI devices that are left over.
  const bool confined = slots.size() > listed && hides_gpus(root, listed);
  for (Slot& slot : slots) {
    if (slot.reader) continue;
    open_by_address(library, slot, thorough);
    const bool unlisted = !slot.reader && slot.open_status == nvml::error_not_found;
    slot.hidden = confined && (unlisted || slot.open_status == nvml::error_no_permission);
    if (failures.empty() || (slot.hidden && unlisted)) continue;
    if (unlisted) slot.open_status = failures.front();
    failures.pop_front();
  }
  for (const nvml::Status status : failures) {
    slots.push_back({.gpu = {.vendor = Vendor::nvidia, .name = "NVIDIA GPU"}, .open_status = status});
  }
}

void open_by_address(const nvml::Library& library, Slot& slot, bool thorough) {
  nvml::Handle handle = nullptr;
  const nvml::Status status = library.nvmlDeviceGetHandleByPciBusId_v2(slot.gpu.pci_address.c_str(), &handle);
  if (status == nvml::success) {
    slot.reader = std::make_unique<GpuReader>(Device(library, handle), slot.gpu, thorough);
    return;
  }
  if (status != nvml::error_not_found) slot.open_status = status;
  slot.next_open = os::steady_now() + reopen_period;
}

GpuSample unopened_sample(const Slot& slot) {
  if (slot.open_status == nvml::error_not_found) {
    return unavailable_sample(Reason::lost,
                              "It is on the PCI bus, but the driver does not list it: it failed to start or "
                              "has been lost. The kernel log says why.");
  }
  // An unknown error is what a GPU that has fallen off the bus often gives here.
  const Reason reason =
      slot.open_status == nvml::error_unknown ? Reason::lost : nvml::reason_for(slot.open_status);
  return unavailable_sample(reason,
                            fmt::format("It cannot be opened: {}.", nvml::describe(slot.open_status)));
}

}  // namespace gpuscope::nvidia
