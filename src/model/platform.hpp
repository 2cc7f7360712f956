// What lies around the GPUs: the PCIe tree, the fabric's ports, and the host's settings. Empty text means
// unknown.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/reading.hpp"

namespace gpuscope {

// A bridge or a device.
struct PciHop {
  std::string address;
  std::string id;  // "1000:c030"
  Reading generation, width, generation_max, width_max;
  // AER's counts since boot, less the unsupported requests that probing a device causes.
  Reading corrected_errors, nonfatal_errors, fatal_errors;
  // 1 if ACS makes this port send its peers' traffic up to the CPU.
  Reading acs_redirects;
};

// The way from the CPU to a GPU or a fabric adapter.
struct PciPath {
  std::string address;  // the device's
  std::string adapter;  // "mlx5_0"; empty for a GPU
  // From the root port down to the card's edge, which may be a switch on the card. Counted from the last,
  // each two are the ends of one link.
  std::vector<PciHop> hops;
  std::string iommu;  // "off", "passthrough" or "translated"
};

struct FabricPort {
  std::string device;  // "mlx5_0"
  int number = 1;
  std::string link_layer;      // "InfiniBand", "Ethernet"
  std::string state;           // "Active", "Initializing", "Armed", "Down"
  std::string physical_state;  // "LinkUp", "Polling", "Disabled"
  Reading rate_gbit_per_second;
  std::string model;  // "MT4129"
  std::string board;  // "MT_0000000838"
  std::string firmware;
  std::optional<int> card;  // the same for the ports of one card
  Reading times_down;
  // The adapter is listed, but asking about it failed.
  bool unreadable = false;

  bool is_active() const { return state == "Active"; }
};

struct HostSettings {
  Reading swap_total_bytes, swap_used_bytes;
  std::string transparent_huge_pages;  // "always", "madvise" or "never"
  // Soft limits. There is no value where there is no limit.
  Reading open_files_limit, locked_memory_limit_bytes;
  std::vector<std::string> nccl_variables;  // "NCCL_IB_DISABLE=1"
};

struct Platform {
  std::vector<PciPath> pci_paths;
  std::vector<FabricPort> fabric_ports;
  int nvswitches = 0;  // those that this system's driver runs
  // Unset where the host's processes cannot be seen.
  std::optional<bool> fabric_manager_runs;
  // How adapters reach NVIDIA GPUs' memory: "nvidia_peermem", "nv_peer_mem", "dma-buf", "efa" or "none".
  std::string gpudirect_rdma;
  Reading uptime_seconds;
  HostSettings settings;
};

// Adds what `more` knows of the same machine. Where both know a thing, `more` is taken as the later.
void merge_platforms(Platform& platform, Platform more);

}  // namespace gpuscope
