// The bits of the metric clock_event_reasons. They are NVML's; other vendors' reasons map onto them.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "model/reading.hpp"

namespace gpuscope {

enum class ClockEvent : std::uint32_t {
  idle = 0x1,
  application_clocks = 0x2,
  power_cap = 0x4,
  hardware_slowdown = 0x8,
  sync_boost = 0x10,
  software_thermal = 0x20,
  hardware_thermal = 0x40,
  power_brake = 0x80,
  display_clock = 0x100,
};

struct ClockEventInfo {
  ClockEvent event;
  std::string_view id;
  std::string_view title;
  // A sign of trouble, as opposed to idleness, a setting, or the normal limit under load.
  bool abnormal;
};

inline constexpr auto clock_events = std::to_array<ClockEventInfo>({
    {ClockEvent::idle, "idle", "idle", false},
    {ClockEvent::application_clocks, "application_clocks", "application clocks", false},
    {ClockEvent::power_cap, "power_cap", "power cap", false},
    {ClockEvent::hardware_slowdown, "hardware_slowdown", "hardware slowdown", true},
    {ClockEvent::sync_boost, "sync_boost", "sync boost", false},
    {ClockEvent::software_thermal, "software_thermal", "software thermal slowdown", true},
    {ClockEvent::hardware_thermal, "hardware_thermal", "hardware thermal slowdown", true},
    {ClockEvent::power_brake, "power_brake", "power brake", true},
    {ClockEvent::display_clock, "display_clock", "display clock", false},
});

inline bool is_active(Reading reasons, ClockEvent event) {
  constexpr double beyond_any_mask = 0x1p64;
  if (!reasons || *reasons < 0 || *reasons >= beyond_any_mask) return false;
  return (static_cast<std::uint64_t>(*reasons) & static_cast<std::uint64_t>(event)) != 0;
}

}  // namespace gpuscope
