// amdgpu's pp_dpm_* files: a row for each clock level, and a star on the present one.
#pragma once

#include <string_view>

#include "model/reading.hpp"

namespace gpuscope {

struct ClockTable {
  Reading present_mhz;
  Reading highest_mhz;
};

ClockTable parse_clock_table(std::string_view text);

}  // namespace gpuscope
