// Joins logs of one machine: dmesg beside syslog, a file beside its rotated part, or one file given twice.
#include <tuple>

#include "formats/import/log/reader.hpp"

namespace gpuscope {
namespace {

auto identity_of_event(const KernelEvent& event) {
  return std::tie(event.kind, event.severity, event.device, event.code, event.detail, event.ended_by);
}

bool has_ages(const KernelEvent& event) {
  return !event.bursts.empty() && std::ranges::all_of(event.bursts, [](const LogBurst& burst) {
    return burst.first_age_seconds && burst.last_age_seconds;
  });
}

double latest_age(const KernelEvent& event) {
  return event.bursts.empty() ? 0 : event.bursts.back().last_age_seconds.value_or(0);
}

void add_new_bursts(KernelEvent& into, const KernelEvent& other) {
  constexpr double slack_seconds = 1;
  for (const LogBurst& burst : other.bursts) {
    const auto same = std::ranges::find_if(into.bursts, [&](const LogBurst& known) {
      return known.last_age_seconds.value_or(0) <= burst.first_age_seconds.value_or(0) + slack_seconds &&
             burst.last_age_seconds.value_or(0) <= known.first_age_seconds.value_or(0) + slack_seconds;
    });
    if (same == into.bursts.end()) {
      into.bursts.push_back(burst);
    } else {
      same->count = std::max(same->count, burst.count);
      same->last_age_seconds = std::min(same->last_age_seconds, burst.last_age_seconds);
    }
  }
  std::ranges::sort(into.bursts, std::greater(), &LogBurst::last_age_seconds);
}

// Makes the earlier log's ages count back from the later one's end, and lets the later one's boot end them.
void align(KernelLog& earlier, const KernelLog& later, klog::Clock clock) {
  const double end = later.end_seconds.value_or(0);
  age_log(earlier, klog::seconds_between(clock, earlier.end_seconds.value_or(0), end));
  earlier.end_seconds = end;
  if (!later.boot_seconds) return;
  earlier.boot_seconds = later.boot_seconds;
  const double boot_age = klog::seconds_between(clock, *later.boot_seconds, end);
  for (KernelEvent& event : earlier.events) {
    if (event.ended_by.empty() && has_ages(event) && latest_age(event) > boot_age) event.ended_by = "reboot";
  }
}

}  // namespace

void klog::absorb(std::vector<KernelEvent>& events, KernelEvent event, bool shares_clock) {
  const auto known = std::ranges::find_if(
      events, [&](const KernelEvent& other) { return identity_of_event(other) == identity_of_event(event); });
  if (known == events.end()) {
    events.push_back(std::move(event));
  } else if (shares_clock && has_ages(*known) && has_ages(event)) {
    if (latest_age(event) < latest_age(*known)) std::swap(*known, event);
    add_new_bursts(*known, event);
  } else {
    // Two accounts of what may be the same lines: the fuller one, but no older than either says.
    if (event.count() > known->count()) std::swap(*known, event);
    if (has_ages(*known) && has_ages(event))
      known->bursts.back().last_age_seconds = std::min(latest_age(*known), latest_age(event));
  }
}

void age_log(KernelLog& log, double seconds) {
  for (KernelEvent& event : log.events) {
    for (LogBurst& burst : event.bursts) {
      if (burst.first_age_seconds) *burst.first_age_seconds += seconds;
      if (burst.last_age_seconds) *burst.last_age_seconds += seconds;
    }
  }
}

void merge_logs(KernelLog& into, KernelLog other) {
  if (into.missing || other.missing) {
    if (!other.missing || (into.missing && other.is_live)) into = std::move(other);
    return;
  }
  const bool shares_clock =
      !into.clock.empty() && into.clock == other.clock && into.end_seconds && other.end_seconds;
  if (shares_clock) {
    const auto clock = into.clock == "yearless" ? klog::Clock::yearless : klog::Clock::utc;
    const bool other_is_later =
        klog::seconds_between(clock, into.end_seconds.value_or(0), other.end_seconds.value_or(0)) > 0;
    other_is_later ? align(into, other, clock) : align(other, into, clock);
  } else {
    into.clock.clear();
  }
  into.is_live = into.is_live && other.is_live;
  into.kernel_lines = std::max(into.kernel_lines, other.kernel_lines);
  for (KernelEvent& event : other.events) klog::absorb(into.events, std::move(event), shares_clock);
  for (LoggedDevice& device : other.devices) {
    const auto known = std::ranges::find(into.devices, device.pci_address, &LoggedDevice::pci_address);
    if (known == into.devices.end()) {
      into.devices.push_back(std::move(device));
    } else if (known->uuid.empty() && !device.uuid.empty()) {
      *known = std::move(device);
    }
  }
}

}  // namespace gpuscope
