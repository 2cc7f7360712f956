#include "sources/pci/link.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "base/text.hpp"
#include "sources/pci/scan.hpp"

namespace gpuscope {
namespace {

constexpr auto gigatransfers_by_generation = std::to_array<double>({2.5, 5, 8, 16, 32, 64, 128});
constexpr double most_lanes = 32;
// A device that does not answer reads as all ones, and the width field has six bits.
constexpr double width_of_silence = 63;

// "16.0 GT/s PCIe", "8 GT/s" or "Unknown".
Reading read_generation(const os::Sysroot& root, const std::string& file) {
  const auto speed = root.read(file);
  if (!speed) return os::reason_for(speed.error());
  const auto gigatransfers = parse_number(std::string_view(*speed).substr(0, speed->find(' ')));
  const auto found = std::ranges::find(gigatransfers_by_generation, gigatransfers.value_or(0));
  if (found == gigatransfers_by_generation.end()) return Reason::unsupported;
  return static_cast<double>(found - gigatransfers_by_generation.begin() + 1);
}

struct LinkFigures {
  Reading generation, width;
};

// `which` is "current" or "max".
LinkFigures read_figures(const os::Sysroot& root, const std::string& address, std::string_view which) {
  const std::string prefix = pci_file(address, which);
  const Reading width = root.number(prefix + "_link_width");
  if (width == width_of_silence) return {Reason::lost, Reason::lost};
  if (width && (*width < 1 || *width > most_lanes)) return {};
  return {read_generation(root, prefix + "_link_speed"), width};
}

// Most switches on AMD's cards have the graphics vendor id. Those of Vega 10, MI200 and MI300 share 1022
// with chipsets, which are no part of a card.
constexpr auto amd_card_bridges = std::to_array<std::string_view>(
    {"1002:", "1022:1470", "1022:1471", "1022:14c7", "1022:14c8", "1022:1500", "1022:1501"});

bool is_card_bridge(Vendor vendor, std::string_view id) {
  if (vendor == Vendor::intel) return id.starts_with("8086:");
  return vendor == Vendor::amd && std::ranges::any_of(amd_card_bridges, [id](std::string_view start) {
           return id.starts_with(start);
         });
}

// Behind its switch, an Intel GPU always claims 2.5 GT/s x1.
bool has_placeholder_link(const os::Sysroot& root, const Gpu& gpu) {
  if (gpu.vendor != Vendor::intel) return false;
  const PciLink link = read_pci_link(root, gpu.pci_address);
  return link.generation_max.otherwise(link.generation) == 1.0 && link.width_max.otherwise(link.width) == 1.0;
}

}  // namespace

std::string pci_device_id(const os::Sysroot& root, const std::string& address) {
  const std::string uevent = root.text(pci_file(address, "uevent"));
  if (const auto id = find_value(uevent, "PCI_ID", '=')) return lowercase(*id);
  const auto hex = [&](const char* file) {
    return parse_hex(root.text(pci_file(address, file))).value_or(0);
  };
  return fmt::format("{:04x}:{:04x}", hex("vendor"), hex("device"));
}

PciLink read_pci_link(const os::Sysroot& root, const std::string& address) {
  const LinkFigures present = read_figures(root, address, "current");
  const LinkFigures limit = read_figures(root, address, "max");
  return {present.generation, present.width, limit.generation, limit.width};
}

CardLink::CardLink(os::Sysroot root, const Gpu& gpu) : root_(std::move(root)) {
  std::vector<std::string> bridges;  // the nearest first
  for (auto hop = gpu.pci_path.rbegin(); hop != gpu.pci_path.rend() && !hop->starts_with("pci"); ++hop) {
    bridges.push_back(*hop);
  }
  const bool placeholder = has_placeholder_link(root_, gpu);
  // A switch is two bridges, below the slot's own.
  const bool own_switch = (placeholder || gpu.vendor == Vendor::amd) && bridges.size() >= 3 &&
                          is_card_bridge(gpu.vendor, pci_device_id(root_, bridges[0])) &&
                          is_card_bridge(gpu.vendor, pci_device_id(root_, bridges[1]));
  if (own_switch) {
    edge_ = bridges[1];
    slot_ = bridges[2];
  } else if (!placeholder) {
    edge_ = gpu.pci_address;
    if (!bridges.empty()) slot_ = bridges[0];
  }
}

void CardLink::read_present(Readings& readings) const {
  if (edge_.empty()) return;
  const LinkFigures present = read_figures(root_, edge_, "current");
  readings["pcie_generation"] = present.generation;
  readings["pcie_width"] = present.width;
}

void CardLink::read_limits(Readings& readings) const {
  if (edge_.empty()) return;
  const PciLink card = read_pci_link(root_, edge_);
  const Reading slot = slot_.empty() ? Reading() : read_figures(root_, slot_, "max").generation;
  // A virtual machine's port may claim less than the link is running at.
  const bool slot_limits =
      slot && card.generation_max && *slot < *card.generation_max && *slot >= card.generation.value();
  readings["pcie_generation_max"] = slot_limits ? slot : card.generation_max;
  readings["pcie_width_max"] = card.width_max;
}

}  // namespace gpuscope
