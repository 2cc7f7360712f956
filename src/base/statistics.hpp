// Summaries of samples.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace gpuscope {

// Of an even number, the higher of the middle two, so it is always one of the values. There must be a value.
inline double upper_median(std::vector<double> values) {
  const auto middle = values.begin() + static_cast<std::ptrdiff_t>(values.size() / 2);
  std::ranges::nth_element(values, middle);
  return *middle;
}

}  // namespace gpuscope
