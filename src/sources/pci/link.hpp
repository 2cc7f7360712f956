// PCIe links, as sysfs shows them. Reading a link wakes the device and the bridges above it.
#pragma once

#include <string>

#include "model/inventory.hpp"
#include "model/metric.hpp"
#include "os/sysroot.hpp"

namespace gpuscope {

// A device with no link has every figure unsupported. One that does not answer has a width that is lost.
struct PciLink {
  Reading generation, width, generation_max, width_max;
};

// "1000:c030".
std::string pci_device_id(const os::Sysroot& root, const std::string& address);

// The link of one device or bridge.
PciLink read_pci_link(const os::Sysroot& root, const std::string& address);

// The link between a card and its slot. Many cards have a switch of their own, and the GPU's files then
// describe a link inside the card.
class CardLink {
 public:
  CardLink(os::Sysroot root, const Gpu& gpu);

  // The device or bridge at the card's end of the link; empty where it cannot be seen.
  const std::string& edge() const { return edge_; }
  // pcie_generation and pcie_width.
  void read_present(Readings& readings) const;
  // pcie_generation_max and pcie_width_max.
  void read_limits(Readings& readings) const;

 private:
  os::Sysroot root_;
  // Addresses; empty where that end of the link cannot be seen.
  std::string edge_;
  std::string slot_;
};

}  // namespace gpuscope
