// Turns a growing counter into a rate per second.
#pragma once

#include <utility>

#include "base/units.hpp"
#include "model/reading.hpp"

namespace gpuscope {

class CounterRate {
 public:
  // Stale until there are two readings, and after the counter was reset.
  Reading update(Reading counter, Instant now) {
    const Reading before = std::exchange(last_, counter);
    const double seconds = in_seconds(now - std::exchange(last_time_, now));
    if (!counter) return counter;
    if (!before || *counter < *before || seconds <= 0) return Reason::stale;
    return (*counter - *before) / seconds;
  }

 private:
  Reading last_;
  Instant last_time_;
};

}  // namespace gpuscope
