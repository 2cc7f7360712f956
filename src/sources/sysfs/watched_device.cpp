#include "sources/sysfs/watched_device.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "os/files.hpp"
#include "sources/host/meminfo.hpp"

namespace gpuscope {
namespace {

constexpr std::chrono::seconds slow_interval(10);

struct ReadOutcome {
  bool some_value = false, some_failed = false, some_denied = false;
};

ReadOutcome outcome_of(const Readings& readings) {
  ReadOutcome outcome;
  for (const Metric metric : Metric::all(Scope::gpu)) {
    outcome.some_value |= static_cast<bool>(readings[metric]);
    outcome.some_failed |= readings[metric].is(Reason::failed);
    outcome.some_denied |= readings[metric].is(Reason::denied);
  }
  return outcome;
}

}  // namespace

WatchedDevice::WatchedDevice(os::Sysroot root, const DeviceFamily& family, SysfsDevice device)
    : root_(std::move(root)), family_(family), device_(std::move(device)) {
  if (family_.can_wake) guard_.emplace(root_, gpu().pci_address);
}

GpuSample WatchedDevice::read(Instant now) {
  std::optional<GpuSample> sample = out_of_reach(now);
  if (!sample) {
    sample = read_awake(now);
    if (!sample->unavailable) return std::move(*sample);
    // It may have fallen asleep, or been removed, while it was being read.
    if (auto cause = out_of_reach(now)) sample = std::move(cause);
  }
  reader_.reset();
  return std::move(*sample);
}

std::optional<GpuSample> WatchedDevice::out_of_reach(Instant now) {
  if (!root_.exists(device_.folder)) {
    return unavailable_sample(Reason::lost, "It is gone from sysfs: it was removed, or fell off its bus.");
  }
  if (family_.is_drm && !driver_is_bound()) {
    return unavailable_sample(Reason::lost,
                              fmt::format("The {} driver has let go of it.", gpu().kernel_driver));
  }
  return guard_ ? guard_->hands_off(now) : std::nullopt;
}

bool WatchedDevice::driver_is_bound() const {
  return os::base_name(root_.link(device_.folder + "driver")) == gpu().kernel_driver ||
         find_value(root_.text(device_.folder + "uevent"), "DRIVER", '=') == gpu().kernel_driver;
}

void WatchedDevice::open() {
  reader_ = family_.open(root_, device_);
  reader_->describe(device_.gpu);
  if (family_.is_drm) link_.emplace(root_, gpu());
  reads_ = 0;
}

GpuSample WatchedDevice::read_awake(Instant now) {
  if (!reader_ || reader_->files_moved()) open();
  if (reads_++ == 0 || now - slow_read_ >= slow_interval) {
    slow_ = reader_->read_slow();
    if (link_) link_->read_limits(slow_);
    slow_read_ = now;
  }

  GpuSample sample = reader_->read(now);
  if (sample.unavailable) return sample;
  Readings& readings = sample.readings;
  const ReadOutcome outcome = outcome_of(readings);
  if (!outcome.some_value && outcome.some_denied && !outcome.some_failed) {
    return unavailable_sample(Reason::denied, "Its driver refuses every read, as it does during a reset.");
  }
  if (!outcome.some_value && (outcome.some_failed || has_given_values_)) {
    return unavailable_sample(Reason::failed,
                              "Every read from its driver fails. The kernel log may say why.");
  }
  has_given_values_ = outcome.some_value;

  if (link_) link_->read_present(readings);
  if (readings["pcie_width"].is(Reason::lost)) {
    return unavailable_sample(Reason::lost, "It does not answer on the PCI bus. The kernel log may say why.");
  }
  if (gpu().unified_memory) read_unified_memory(root_, readings);
  for (const Metric metric : Metric::all(Scope::gpu))
    readings[metric] = readings[metric].otherwise(slow_[metric]);
  return sample;
}

void WatchedDevice::finish(GpuSample& sample, const OpenDevices& open, const DrmUsage& drm, Instant now) {
  reader_->add_processes(sample, open, drm, now);
  const Reading busy = sample.readings["busy_percent"];
  if (guard_) guard_->observe(busy && *busy < 1, now);
}

}  // namespace gpuscope
