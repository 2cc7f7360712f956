#include "sources/platform/platform.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "model/pci_address.hpp"
#include "sources/platform/parts.hpp"

namespace gpuscope {
namespace {

int count_nvswitches(const os::Sysroot& root) {
  const auto names = root.list("sys/bus/pci/drivers/nvidia-nvswitch");
  return static_cast<int>(
      std::ranges::count_if(names, [](const std::string& name) { return parse_pci_address(name) == name; }));
}

std::optional<bool> find_fabric_manager(const os::Sysroot& root) {
  const auto is_manager = [&](const std::string& pid) {
    // The kernel keeps 15 characters of a name.
    return parse_integer(pid) && root.text("proc/" + pid + "/comm").starts_with("nv-fabricmanage");
  };
  if (is_manager(root.text("run/nvidia-fabricmanager/nv-fabricmanager.pid"))) return true;
  const auto pids = root.list("proc");
  if (std::ranges::any_of(pids, is_manager)) return true;
  // Whoever sees the kernel's threads sees every process: neither a PID namespace nor hidepid is in the way.
  const bool sees_all = std::ranges::binary_search(pids, "2") && root.text("proc/2/comm") == "kthreadd";
  return sees_all ? std::optional(false) : std::nullopt;
}

bool kernel_has_rdma_dma_buf(std::string_view release) {
  const auto parts = split(release, '.');
  if (parts.size() < 2) return false;
  const auto major = parse_integer(parts[0]);
  return major > 5 || (major == 5 && parse_integer(parts[1]) >= 12);
}

std::string read_gpudirect_rdma(const os::Sysroot& root, const System& system) {
  for (const char* module : {"nvidia_peermem", "nv_peer_mem", "efa"}) {
    if (root.exists(std::string("sys/module/") + module)) return module;
  }
  const std::string driver = root.text("proc/driver/nvidia/version");
  if (driver.empty() || system.kernel.empty() || !root.exists("sys/module/nvidia")) return "";
  // Only NVIDIA's open kernel modules export their memory as dma-buf.
  return contains(driver, "Open Kernel Module") && kernel_has_rdma_dma_buf(system.kernel) ? "dma-buf"
                                                                                          : "none";
}

Reading read_uptime_seconds(const os::Sysroot& root) {
  const std::string text = root.text("proc/uptime");
  const auto seconds = parse_number(std::string_view(text).substr(0, text.find(' ')));
  return seconds ? Reading(*seconds) : Reading();
}

}  // namespace

Platform read_platform(const os::Sysroot& root, const Capture& capture) {
  Platform platform{.fabric_ports = read_fabric_ports(root),
                    .nvswitches = count_nvswitches(root),
                    .uptime_seconds = read_uptime_seconds(root),
                    .settings = read_host_settings(root)};
  platform.pci_paths = read_pci_paths(root, capture, platform.fabric_ports);
  if (platform.nvswitches > 0) platform.fabric_manager_runs = find_fabric_manager(root);
  if (!platform.fabric_ports.empty())
    platform.gpudirect_rdma = read_gpudirect_rdma(root, capture.inventory.system);
  return platform;
}

}  // namespace gpuscope
