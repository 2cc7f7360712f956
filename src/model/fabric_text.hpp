// A fabric port's facts, which sysfs, ibstat, ibstatus and ibv_devinfo each spell in their own way.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "model/reading.hpp"

namespace gpuscope {

std::optional<int> parse_port_number(std::string_view text);
// "4: ACTIVE" and "PORT_ACTIVE (4)" give "Active". Empty for what is no state.
std::string parse_port_state(std::string_view text);
// "5: LinkUp" gives "LinkUp".
std::string parse_physical_state(std::string_view text);
// In Gb/s, from "400" or "400 Gb/sec (4X NDR)".
Reading parse_port_rate(std::string_view text);

// Numbers cards by their system image GUID, which a report need not then carry.
class CardNumbers {
 public:
  std::optional<int> number_of(std::string_view guid);

 private:
  std::map<std::string, int> numbers_;
};

}  // namespace gpuscope
