// What stands between a GPU and its peers on PCIe: ACS, the IOMMU, and the lack of GPUDirect RDMA.
#include <algorithm>

#include <fmt/core.h>

#include "analysis/health/checks.hpp"
#include "analysis/health/platform/paths.hpp"
#include "analysis/health/platform/rails.hpp"
#include "base/text.hpp"

namespace gpuscope {
namespace {

// A GPU that is set aside for a guest needs both ACS and the IOMMU. GeForce has no PCIe peer access.
bool has_peer_access(const Gpu& gpu) {
  const bool is_driven = gpu.kernel_driver == "nvidia" || gpu.kernel_driver == "amdgpu";
  return is_driven && !gpu.unified_memory && !contains(gpu.name, "GeForce");
}

bool talks_over_pcie(const Capture& capture, const DevicePath& device, const DevicePath& other) {
  if (device.gpu == nullptr || !has_peer_access(*device.gpu) || other.path == device.path) return false;
  if (other.gpu == nullptr) return is_fast_adapter(capture.platform, other.path->adapter);
  const auto& linked = device.gpu->nvlink_peers;
  const bool has_nvlink =
      std::ranges::count(linked, "switch") + std::ranges::count(linked, other.path->address) > 0;
  return other.gpu->pci_id == device.gpu->pci_id && has_peer_access(*other.gpu) && !has_nvlink;
}

// NVIDIA's Arm systems are meant to run with translation and with ACS.
bool should_allow_direct_access(const Capture& capture) {
  return !has_emulated_bridges(capture) && capture.inventory.system.architecture != "aarch64";
}

// The switch ports that traffic to a peer would turn around in.
std::vector<const PciHop*> ports_toward_peers(const Capture& capture, const std::vector<DevicePath>& devices,
                                              const DevicePath& device) {
  std::vector<const PciHop*> ports;
  const auto& hops = device.path->hops;
  for (const DevicePath& other : devices) {
    if (!talks_over_pcie(capture, device, other)) continue;
    const auto forks = std::ranges::mismatch(hops, other.path->hops, {}, &PciHop::address, &PciHop::address);
    if (forks.in1 == hops.begin()) continue;
    // Traffic from either side is turned up to the CPU by the first port on its way that redirects.
    for (auto hop = forks.in1; hop != hops.end(); ++hop) ports.push_back(&*hop);
    for (auto hop = forks.in2; other.gpu == nullptr && hop != other.path->hops.end(); ++hop)
      ports.push_back(&*hop);
  }
  return ports;
}

}  // namespace

void check_acs(const HealthQuestion& question, Findings& findings) {
  const Capture& capture = question.capture;
  if (!should_allow_direct_access(capture)) return;
  const auto devices = device_paths(capture);
  bool has_warned = false;
  bool was_denied = false;
  bool was_read = false;
  for (const DevicePath& device : devices) {
    const auto ports = ports_toward_peers(capture, devices, device);
    for (const PciHop* port : ports) {
      was_denied = was_denied || port->acs_redirects.is(Reason::denied);
      was_read = was_read || port->acs_redirects;
    }
    const auto found =
        std::ranges::find_if(ports, [](const PciHop* port) { return port->acs_redirects == 1.0; });
    if (found == ports.end()) continue;
    has_warned = true;
    findings.push_back(
        {.id = "acs",
         .status = Status::warn,
         .gpu = device.gpu_index(),
         .summary = fmt::format("ACS on the switch port {} sends its peer traffic through the CPU, which "
                                "slows or hangs GPUDirect.",
                                (*found)->address),
         .evidence = {{"port", (*found)->address}},
         .step = Step::fix_setting,
         .action = "Turn ACS off in the BIOS, unless this host passes devices to virtual machines.",
         .needs_host = true});
  }
  if (was_denied) {
    findings.push_back({.id = "acs",
                        .summary = "Only root can read the ACS settings of the PCIe switches.",
                        .action = "Run the check as root to include them."});
  } else if (was_read && !has_warned) {
    findings.push_back(
        {.id = "acs", .status = Status::pass, .summary = "No PCIe switch redirects traffic between peers."});
  }
}

void check_iommu(const HealthQuestion& question, Findings& findings) {
  const Capture& capture = question.capture;
  if (!should_allow_direct_access(capture)) return;
  const auto devices = device_paths(capture);
  std::size_t with_peers = 0;
  std::size_t translated = 0;
  std::size_t unknown = 0;
  for (const DevicePath& device : devices) {
    const auto is_peer = [&](const DevicePath& other) { return talks_over_pcie(capture, device, other); };
    if (std::ranges::none_of(devices, is_peer)) continue;
    ++with_peers;
    if (device.path->iommu == "translated") ++translated;
    if (device.path->iommu.empty()) ++unknown;
  }
  if (translated > 0) {
    findings.push_back({.id = "iommu",
                        .status = Status::warn,
                        .summary = fmt::format("The IOMMU translates the addresses of {}, which can slow, "
                                               "hang or corrupt copies between peers.",
                                               count_of(translated, "GPU")),
                        .evidence = {{"gpus_translated", static_cast<double>(translated)}},
                        .step = Step::fix_setting,
                        .action = "Boot with iommu=pt, or turn the IOMMU off in the BIOS.",
                        .needs_host = true});
  } else if (unknown > 0) {
    findings.push_back({.id = "iommu", .summary = "The kernel does not show the IOMMU's mode."});
  } else if (with_peers > 0) {
    findings.push_back({.id = "iommu",
                        .status = Status::pass,
                        .summary = "The IOMMU is off, or passes the GPUs' addresses through."});
  }
}

void check_gpudirect_rdma(const HealthQuestion& question, Findings& findings) {
  const Platform& platform = question.capture.platform;
  const auto devices = device_paths(question.capture);
  const auto could_use_it = [](const DevicePath& device) {
    return device.gpu != nullptr && device.gpu->vendor == Vendor::nvidia && has_peer_access(*device.gpu);
  };
  const auto is_fast = [&](const FabricPort& port) { return is_fast_adapter(platform, port.device); };
  if (std::ranges::none_of(devices, could_use_it) || std::ranges::none_of(platform.fabric_ports, is_fast))
    return;
  Finding finding{.id = "gpudirect-rdma"};
  if (platform.gpudirect_rdma.empty()) {
    finding.summary = "The kernel's modules and NVIDIA's version file cannot be seen from here.";
  } else if (platform.gpudirect_rdma == "none") {
    finding.status = Status::warn;
    finding.summary =
        "The fabric adapters cannot reach GPU memory: nvidia_peermem is not loaded, and the driver or kernel "
        "lacks dma-buf.";
    finding.step = Step::fix_setting;
    finding.action =
        "Run `modprobe nvidia_peermem`, or use NVIDIA's open kernel modules on Linux 5.12 or later.";
    finding.needs_host = !question.capture.inventory.system.container.empty();
  } else {
    finding.status = Status::pass;
    finding.summary = fmt::format("GPUDirect RDMA is available through {}.", platform.gpudirect_rdma);
    finding.evidence = {{"mechanism", platform.gpudirect_rdma}};
  }
  findings.push_back(std::move(finding));
}

}  // namespace gpuscope
