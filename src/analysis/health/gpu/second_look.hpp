// When one sample of a live machine is not enough to judge it.
#pragma once

#include "base/units.hpp"
#include "model/snapshot.hpp"

namespace gpuscope {

inline constexpr std::size_t second_look_samples = 3;
inline constexpr Duration second_look_interval{150};

// True for what is harmless if it passes or stands still: a hardware slowdown, or a high count of errors.
bool needs_second_look(const Snapshot& snapshot);

}  // namespace gpuscope
