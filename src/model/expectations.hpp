// What was ordered, and what is intended. Whatever is unset is judged by the defaults.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/specs.hpp"

namespace gpuscope {

struct Expectations {
  std::optional<int> gpu_count;
  std::string model;  // the driver's name for it, or a model of the specs table
  std::optional<double> pcie_generation;
  std::optional<double> pcie_width;
  std::optional<double> nvlink_links;  // active, on each GPU
  std::optional<double> power_limit_watts;
  std::optional<bool> ecc;
  std::optional<int> fabric_ports;  // active
  std::optional<double> fabric_gbit_per_second;
  std::set<int> ignored_xids;
  // These come before the built-in table.
  std::vector<Spec> specs;
  // By measurement id, in its unit.
  std::map<std::string, double> floors;
};

}  // namespace gpuscope
