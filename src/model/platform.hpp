// What lies around the GPUs: the PCIe tree, the fabric's ports, and the host's settings.
#pragma once

#include <string>
#include <vector>

#include "model/reading.hpp"

namespace gpuscope {

struct FabricPort {
  std::string device;  // "mlx5_0"
  int number = 1;
  std::string link_layer;      // "InfiniBand", "Ethernet"
  std::string state;           // "Active", "Down"
  std::string physical_state;  // "LinkUp", "Polling", "Disabled"
  Reading rate_gbit_per_second;
};

struct Platform {
  std::vector<FabricPort> fabric_ports;
};

}  // namespace gpuscope
