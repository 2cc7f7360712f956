#include "tool/tree.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace gpuscope::sim {

std::string add_function(const Tree& tree, const std::string& parent, const PciFunction& function) {
  const std::string folder = parent + "/" + function.address;
  tree.write(
      folder + "/uevent",
      fmt::format(
          "DRIVER={}\nPCI_CLASS={:X}\nPCI_ID={:04X}:{:04X}\nPCI_SUBSYS_ID={:04X}:{:04X}\nPCI_SLOT_NAME={}\n",
          function.driver, function.class_code, function.id & 0xFFFFU, function.id >> 16U,
          function.subsystem_id & 0xFFFFU, function.subsystem_id >> 16U, function.address));
  tree.link("sys/bus/pci/devices/" + function.address,
            "../../../" + folder.substr(std::string_view("sys/").size()));
  return folder;
}

std::string add_bridges(const Tree& tree, std::string_view address) {
  constexpr unsigned bridge_class = 0x60400;
  constexpr unsigned intel_root_port = 0x352A8086;
  constexpr unsigned broadcom_switch = 0xC0301000;
  const auto parts = split(address, ':');
  const auto bus = static_cast<unsigned>(parse_hex(parts[1]).value_or(0));
  const bool has_switch = bus >= 4;
  const unsigned root_bus = has_switch ? bus - 3 : 0;
  const auto at = [&](unsigned on_bus, unsigned device) {
    return fmt::format("{}:{:02x}:{:02x}.0", parts[0], on_bus, device);
  };

  std::string folder = fmt::format("sys/devices/pci{}:{:02x}", parts[0], root_bus);
  if (bus > 0)
    folder = add_function(tree, folder,
                          {at(root_bus, has_switch ? 1 : bus), intel_root_port, 0, bridge_class, "pcieport"});
  for (unsigned port = bus - 2; has_switch && port < bus; ++port) {
    folder = add_function(tree, folder, {at(port, 0), broadcom_switch, 0, bridge_class, "pcieport"});
  }
  return folder;
}

}  // namespace gpuscope::sim
