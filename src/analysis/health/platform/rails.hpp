// Tells a node's rails, the like ports that carry its GPUs' traffic, from its storage, management and unused
// ports.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/platform.hpp"

namespace gpuscope {

using PortGroup = std::vector<const FabricPort*>;

// Ports of one model and link layer, on cards with the same number of ports.
std::vector<PortGroup> group_like_ports(const Platform& platform);

struct Rails {
  PortGroup sound;  // active at the group's highest rate
  PortGroup unsound;
  double gbit_per_second = 0;  // 0 where the input has no rates
};

// The group with the most bandwidth if all of its ports were up. Empty if no port is active.
Rails find_rails(const Platform& platform);

// Whether it has an active port that GPUs would use: InfiniBand, or Ethernet of 100 Gb/s or more.
bool is_fast_adapter(const Platform& platform, std::string_view device);

// "mlx5_0", or "mlx4_0/2" for a port other than the first.
std::string name_of(const FabricPort& port);

}  // namespace gpuscope
