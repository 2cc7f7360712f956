// What NVIDIA's Xid codes mean, from data/xid.tsv.
#pragma once

#include <map>
#include <string_view>

#include "model/finding.hpp"

namespace gpuscope {

struct XidMeaning {
  Status status = Status::warn;
  Step step = Step::none;
  bool is_lasting = false;  // no reset undoes it
  std::string_view meaning;
  std::string_view action;
};

std::map<int, XidMeaning> all_xids();

inline constexpr int xid_off_bus = 79;
inline constexpr int xid_recovery_action = 154;

// These lines say for themselves whether the error was fatal.
constexpr bool is_nvlink5_xid(int code) {
  return code >= 144 && code <= 150;
}

}  // namespace gpuscope
