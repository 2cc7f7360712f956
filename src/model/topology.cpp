#include "model/topology.hpp"

#include <algorithm>

namespace gpuscope {

std::string connection(const Gpu& from, const Gpu& to) {
  if (from.index == to.index) return "X";
  const auto links_to = [](const Gpu& gpu, const std::string& peer) {
    return peer.empty() ? 0 : std::ranges::count(gpu.nvlink_peers, peer);
  };
  const auto links =
      links_to(from, to.pci_address) + std::min(links_to(from, "switch"), links_to(to, "switch"));
  if (links > 0) return "NV" + std::to_string(links);
  if (from.pci_path.empty() || to.pci_path.empty()) return "";

  const auto fork = std::ranges::mismatch(from.pci_path, to.pci_path);
  const auto shared = fork.in1 - from.pci_path.begin();
  if (shared == 0) return from.numa_node == to.numa_node ? "NODE" : "SYS";
  if (shared == 1) return "PHB";
  // Below one switch, each GPU has only its own downstream port.
  return from.pci_path.end() - fork.in1 <= 1 && to.pci_path.end() - fork.in2 <= 1 ? "PIX" : "PXB";
}

}  // namespace gpuscope
