#include "model/platform.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace gpuscope {
namespace {

void fill_unknown_text(std::string& text, const std::string& otherwise) {
  if (text.empty()) text = otherwise;
}

// ibstatus gives a port's state, but not the facts that ibstat gives about its adapter.
void update_fabric_port(FabricPort& port, FabricPort later) {
  for (const auto fact : {&FabricPort::link_layer, &FabricPort::state, &FabricPort::physical_state,
                          &FabricPort::model, &FabricPort::board, &FabricPort::firmware}) {
    fill_unknown_text(later.*fact, port.*fact);
  }
  if (port.card) later.card = port.card;
  later.rate_gbit_per_second = later.rate_gbit_per_second.otherwise(port.rate_gbit_per_second);
  later.times_down = later.times_down.otherwise(port.times_down);
  port = std::move(later);
}

void merge_fabric_ports(std::vector<FabricPort>& ports, std::vector<FabricPort> more) {
  // Each list numbers its cards for itself.
  int first_free_card = 0;
  std::map<std::pair<std::string, int>, std::size_t> places;
  for (std::size_t i = 0; i < ports.size(); ++i) {
    first_free_card = std::max(first_free_card, ports[i].card.value_or(-1) + 1);
    places[{ports[i].device, ports[i].number}] = i;
  }
  for (FabricPort& port : more) {
    if (port.card) *port.card += first_free_card;
    const auto [place, is_new] = places.try_emplace({port.device, port.number}, ports.size());
    is_new ? ports.push_back(std::move(port)) : update_fabric_port(ports[place->second], std::move(port));
  }
}

}  // namespace

void merge_platforms(Platform& platform, Platform more) {
  merge_fabric_ports(platform.fabric_ports, std::move(more.fabric_ports));
  // The rest is read from a machine's files all at once, or not at all.
  if (more.pci_paths.empty() && !more.uptime_seconds) return;
  more.fabric_ports = std::move(platform.fabric_ports);
  platform = std::move(more);
}

}  // namespace gpuscope
