#include "analysis/health/platform/rails.hpp"

#include <algorithm>
#include <map>
#include <tuple>

namespace gpuscope {
namespace {

Rails split_by_soundness(const PortGroup& group) {
  Rails rails;
  for (const FabricPort* port : group) {
    // A port that is down reports a placeholder for its rate.
    if (port->is_active())
      rails.gbit_per_second = std::max(rails.gbit_per_second, port->rate_gbit_per_second.value().value_or(0));
  }
  for (const FabricPort* port : group) {
    const bool is_slower = port->rate_gbit_per_second && *port->rate_gbit_per_second < rails.gbit_per_second;
    // ibstatus names no model, and a slower Ethernet port is then most likely another kind of adapter.
    if (port->is_active() && is_slower && port->model.empty() && port->link_layer != "InfiniBand") continue;
    (port->is_active() && !is_slower ? rails.sound : rails.unsound).push_back(port);
  }
  return rails;
}

}  // namespace

std::vector<PortGroup> group_like_ports(const Platform& platform) {
  std::map<int, int> ports_on_card;
  for (const FabricPort& port : platform.fabric_ports) {
    if (port.card) ++ports_on_card[*port.card];
  }
  std::map<std::tuple<std::string_view, std::string_view, int>, PortGroup> by_kind;
  for (const FabricPort& port : platform.fabric_ports) {
    if (!port.unreadable)
      by_kind[{port.model, port.link_layer, port.card ? ports_on_card[*port.card] : 1}].push_back(&port);
  }
  std::vector<PortGroup> groups;
  groups.reserve(by_kind.size());
  for (auto& [kind, group] : by_kind) groups.push_back(std::move(group));
  return groups;
}

Rails find_rails(const Platform& platform) {
  Rails best;
  double most_bandwidth = 0;
  for (const PortGroup& group : group_like_ports(platform)) {
    Rails rails = split_by_soundness(group);
    const double bandwidth = static_cast<double>(group.size()) * std::max(1.0, rails.gbit_per_second);
    if (rails.sound.empty() || bandwidth <= most_bandwidth) continue;
    best = std::move(rails);
    most_bandwidth = bandwidth;
  }
  return best;
}

bool is_fast_adapter(const Platform& platform, std::string_view device) {
  static constexpr double fast_gbit_per_second = 100;
  return std::ranges::any_of(platform.fabric_ports, [device](const FabricPort& port) {
    return port.device == device && port.is_active() &&
           (port.link_layer == "InfiniBand" || port.rate_gbit_per_second.value() >= fast_gbit_per_second);
  });
}

std::string name_of(const FabricPort& port) {
  return port.number == 1 ? port.device : port.device + "/" + std::to_string(port.number);
}

}  // namespace gpuscope
