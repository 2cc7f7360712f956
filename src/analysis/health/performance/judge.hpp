// Answers "is this number normal?" for a measurement, whoever made it.
#pragma once

#include "analysis/health/health.hpp"

namespace gpuscope {

// Holds it against the expected floor or else its model's healthy value, and against the capture's other
// measurements of the same id and tool on GPUs of the same model. The finding has the measurement's id.
//
// Besides those that data/healthy-values.tsv names, two conditions count. Where "indicative" is set, only the
// expected floor and the peers can fail the figure. "cuda_order" says that its GPU's index is CUDA's, which
// is PCI order only among GPUs of one model.
Finding judge_measurement(const HealthQuestion& question, const Measurement& measurement);

}  // namespace gpuscope
