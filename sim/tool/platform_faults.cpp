// Faults of what lies around the GPUs, and the harmless states that resemble them.
#include "tool/faults.hpp"

namespace gpuscope::sim {
namespace {

void build_slot_narrow(Victim v) {
  v.gpu.symptoms.lost_lanes = v.gpu.pcie_width / 2;
  v.slot.wiring.slot_width = v.gpu.pcie_width / 2;
}

// As in a capture of an H100 node: a port that is down shows a placeholder for its rate.
void unplug_rail(Victim v) {
  v.slot.wiring.rail = {.state = "1: DOWN", .physical_state = "2: Polling", .rate = "40 Gb/sec (4X QDR)"};
}

void stop_subnet_manager(Victim v) {
  for (Slot& slot : v.description.slots) slot.wiring.rail.state = "2: INIT";
}

// clang-format off
constexpr auto platform_fault_table = std::to_array<Fault>({
    {"uplink-narrow", "The link from the GPU's PCIe switch to the CPU has lost half of its lanes",
     [](Victim v) { v.slot.wiring.uplink_width = v.gpu.pcie_width / 2; }},
    {"uplink-slow", "The link from the GPU's PCIe switch to the CPU stays at generation 2",
     [](Victim v) { v.slot.wiring.uplink_generation = 2; }},
    {"uplink-built-narrow", "The CPU's port above the GPU's switch has 8 lanes; nothing is wrong",
     [](Victim v) { v.slot.wiring.root_port_width = 8; }},
    {"slot-built-narrow", "The GPU's slot has half as many lanes as the GPU", build_slot_narrow},
    {"drive-degraded", "A drive on the GPU's PCIe switch has a bad link; the GPU is sound",
     [](Victim v) { v.slot.wiring.has_degraded_drive = true; }},
    {"aer-count-fatal", "The port above the GPU has counted a surprise loss of its link",
     [](Victim v) { v.slot.wiring.surprise_downs = 1; }},
    {"aer-count-storm", "The port above the GPU has counted millions of corrected errors",
     [](Victim v) { v.slot.wiring.corrected_errors = 12'018'352; }},
    {"aer-count-few", "The port above the GPU counted a few errors at boot; nothing is wrong",
     [](Victim v) { v.slot.wiring.corrected_errors = 2; v.slot.wiring.unsupported_requests = 6; }},
    {"acs-on", "ACS is on in the GPU's PCIe switch", [](Victim v) { v.slot.wiring.acs_redirects = true; }},
    {"iommu-on", "The IOMMU translates addresses", [](Victim v) { v.description.surroundings.iommu_translates = true; }},
    {"not-root", "PCI configuration reads as it does without root; nothing is wrong",
     [](Victim v) { v.description.surroundings.is_root = false; }},
    {"fabric-manager-stopped", "Fabric Manager's process has ended",
     [](Victim v) { v.description.surroundings.fabric_manager_runs = false; }},
    {"rail-down", "The InfiniBand port beside the GPU has no link", unplug_rail},
    {"rail-slow", "The InfiniBand port beside the GPU runs at 100 Gb/s",
     [](Victim v) { v.slot.wiring.rail.rate = "100 Gb/sec (4X EDR)"; }},
    {"rail-flapping", "The InfiniBand port beside the GPU keeps losing its link",
     [](Victim v) { v.slot.wiring.rail.times_down = 255; }},
    {"rail-recabled", "The InfiniBand port beside the GPU has been down twice; nothing is wrong",
     [](Victim v) { v.slot.wiring.rail.times_down = 2; }},
    {"rail-firmware", "The InfiniBand adapter beside the GPU has other firmware",
     [](Victim v) { v.slot.wiring.rail.firmware = "28.37.1014"; }},
    {"no-subnet-manager", "Every InfiniBand port waits for a subnet manager", stop_subnet_manager},
    {"spare-ports", "Four unused Ethernet ports are down; nothing is wrong",
     [](Victim v) { v.description.surroundings.has_spare_ports = true; }},
    {"no-peer-memory", "The closed kernel driver is loaded without nvidia_peermem",
     [](Victim v) { v.description.surroundings.has_peer_memory = false; }},
    {"untuned-host", "The host swaps, has no huge pages and keeps low limits; nothing is wrong",
     [](Victim v) { v.description.surroundings.is_tuned = false; }},
    {"in-vm", "The node is a virtual machine; nothing is wrong", [](Victim v) { v.description.surroundings.in_vm = true; }},
    {"in-container", "The node is seen from a container; nothing is wrong", [](Victim v) { v.description.in_container = true; }},
});
// clang-format on

}  // namespace

std::span<const Fault> platform_faults() {
  return platform_fault_table;
}

}  // namespace gpuscope::sim
