#include "sources/intel/gt.hpp"

#include <array>

#include "model/clock_events.hpp"

namespace gpuscope {
namespace {

struct ThrottleReason {
  const char* name;
  ClockEvent event;
};

constexpr auto throttle_reasons = std::to_array<ThrottleReason>({
    {"pl1", ClockEvent::power_cap},
    {"pl2", ClockEvent::power_cap},
    {"pl4", ClockEvent::power_cap},
    {"vr_tdc", ClockEvent::power_cap},       // the regulator's limit on current
    {"ratl", ClockEvent::software_thermal},  // a limit on the running average of the temperature
    {"thermal", ClockEvent::hardware_thermal},
    {"vr_thermalert", ClockEvent::hardware_thermal},
    {"prochot", ClockEvent::hardware_slowdown},  // a signal that any part of the board may raise
});

std::vector<std::string> folders_named(const os::Sysroot& root, const std::string& parent,
                                       std::string_view start) {
  std::vector<std::string> folders;
  for (const std::string& name : root.list(parent)) {
    if (name.starts_with(start)) folders.push_back(parent + name + "/");
  }
  return folders;
}

std::vector<GtFiles> find_xe_gts(const os::Sysroot& root, const std::string& device) {
  std::vector<GtFiles> gts;
  for (const std::string& tile : folders_named(root, device, "tile")) {
    for (const std::string& gt : folders_named(root, tile, "gt")) {
      gts.push_back({.actual_mhz = gt + "freq0/act_freq",
                     .highest_mhz = gt + "freq0/rp0_freq",
                     .idle_milliseconds = gt + "gtidle/idle_residency_ms",
                     .throttle_status = gt + "freq0/throttle/status",
                     .throttle_reason_prefix = gt + "freq0/throttle/reason_"});
    }
  }
  return gts;
}

std::vector<GtFiles> find_i915_gts(const os::Sysroot& root, const std::string& device) {
  const auto cards = folders_named(root, device + "drm/", "card");
  if (cards.empty()) return {};
  const std::string& card = cards.front();
  std::vector<GtFiles> gts;
  for (const std::string& gt : folders_named(root, card + "gt/", "gt")) {
    gts.push_back({.actual_mhz = gt + "rps_act_freq_mhz",
                   .highest_mhz = gt + "rps_RP0_freq_mhz",
                   .idle_milliseconds = gt + "rc6_residency_ms",
                   .idle_enabled = gt + "rc6_enable",
                   .throttle_status = gt + "throttle_reason_status",
                   .throttle_reason_prefix = gt + "throttle_reason_"});
  }
  if (!gts.empty()) return gts;
  // Older kernels have the card's files alone.
  return {{.actual_mhz = card + "gt_act_freq_mhz",
           .highest_mhz = card + "gt_RP0_freq_mhz",
           .idle_milliseconds = card + "power/rc6_residency_ms",
           .idle_enabled = card + "power/rc6_enable"}};
}

}  // namespace

std::vector<GtFiles> find_gts(const os::Sysroot& root, const SysfsDevice& device) {
  return device.gpu.kernel_driver == "xe" ? find_xe_gts(root, device.folder)
                                          : find_i915_gts(root, device.folder);
}

Reading read_throttle_reasons(const os::Sysroot& root, const GtFiles& gt) {
  if (gt.throttle_status.empty()) return Reason::unsupported;
  const Reading throttled = root.number(gt.throttle_status);
  if (throttled.value().value_or(0) == 0) return throttled;
  std::uint32_t events = 0;
  for (const ThrottleReason& reason : throttle_reasons) {
    if (root.number(gt.throttle_reason_prefix + reason.name).value() > 0) {
      events |= static_cast<std::uint32_t>(reason.event);
    }
  }
  // The reason has passed, or is one that has no bit. Either way 0 would deny that the GPU was slowed.
  return unless_zero(static_cast<double>(events));
}

}  // namespace gpuscope
