#include "analysis/health/gpu/second_look.hpp"

#include <algorithm>

#include "analysis/health/gpu/subject.hpp"
#include "model/clock_events.hpp"

namespace gpuscope {

bool needs_second_look(const Snapshot& snapshot) {
  return std::ranges::any_of(snapshot.gpus, [](const GpuSample& sample) {
    const Readings& readings = sample.readings;
    const double link_errors =
        readings["nvlink_errors"].value().value_or(0) + readings["nvlink_recoveries"].value().value_or(0);
    return is_active(readings["clock_event_reasons"], ClockEvent::hardware_slowdown) ||
           readings["ecc_corrected_errors"].value() > 0.0 ||
           readings["pcie_replays"].value() >= gpu_health::suspect_link_errors ||
           link_errors >= gpu_health::suspect_link_errors;
  });
}

}  // namespace gpuscope
