// Joins the snapshots that several tools took of one machine.
#pragma once

#include <vector>

#include "model/snapshot.hpp"

namespace gpuscope {

// Every series has a snapshot, and all snapshots are parallel to the same GPUs. Timed snapshots go in order
// of time, after those without one. The last also takes what it lacks from the end of every series.
std::vector<Snapshot> merge_series(std::vector<std::vector<Snapshot>> all);

}  // namespace gpuscope
