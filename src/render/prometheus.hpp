// Prometheus' text format.
#pragma once

#include <span>
#include <string>

#include "model/alert.hpp"
#include "model/capture.hpp"

namespace gpuscope {

// "gpuscope_gpu_power_watts", "gpuscope_gpu_energy_joules_total".
std::string prometheus_name(Metric metric);
// A reading with no value has no line.
std::string render_prometheus(const Capture& capture, std::span<const Alert> alerts);

}  // namespace gpuscope
