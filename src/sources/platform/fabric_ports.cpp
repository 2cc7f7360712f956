// InfiniBand and RoCE ports, from sys/class/infiniband.
#include "base/text.hpp"
#include "model/fabric_text.hpp"
#include "sources/platform/parts.hpp"

namespace gpuscope {

std::vector<FabricPort> read_fabric_ports(const os::Sysroot& root) {
  std::vector<FabricPort> ports;
  CardNumbers cards;
  for (const std::string& device : root.list("sys/class/infiniband")) {
    const std::string folder = "sys/class/infiniband/" + device + "/";
    // A host's virtual functions only mirror their port, and there can be hundreds. A guest has no such link.
    if (!root.link(folder + "device/physfn").empty()) continue;
    const FabricPort adapter{.device = device,
                             .model = root.text(folder + "hca_type"),
                             .board = root.text(folder + "board_id"),
                             .firmware = root.text(folder + "fw_ver"),
                             .card = cards.number_of(root.text(folder + "sys_image_guid"))};
    for (const std::string& name : root.list(folder + "ports")) {
      const auto number = parse_port_number(name);
      if (!number) continue;
      const std::string files = std::string(folder).append("ports/").append(name).append("/");
      FabricPort& port = ports.emplace_back(adapter);
      port.number = *number;
      port.link_layer = root.text(files + "link_layer");
      port.state = parse_port_state(root.text(files + "state"));
      port.physical_state = parse_physical_state(root.text(files + "phys_state"));
      port.rate_gbit_per_second = parse_port_rate(root.text(files + "rate"));
      port.unreadable = port.state.empty();
      // Each counter costs a call to the adapter's firmware, and only InfiniBand keeps this one.
      if (port.link_layer == "InfiniBand") port.times_down = root.number(files + "counters/link_downed");
    }
  }
  return ports;
}

}  // namespace gpuscope
