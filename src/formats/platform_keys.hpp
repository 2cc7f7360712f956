// The JSON keys of the platform's structs. They are part of the public interface: never rename one.
#pragma once

#include "formats/json.hpp"
#include "model/platform.hpp"

namespace gpuscope {

// clang-format off
template <>
inline constexpr auto json_keys<PciHop> = std::tuple{
    GPUSCOPE_KEY(PciHop, address), GPUSCOPE_KEY(PciHop, id), GPUSCOPE_KEY(PciHop, generation),
    GPUSCOPE_KEY(PciHop, width), GPUSCOPE_KEY(PciHop, generation_max), GPUSCOPE_KEY(PciHop, width_max),
    GPUSCOPE_KEY(PciHop, corrected_errors), GPUSCOPE_KEY(PciHop, nonfatal_errors),
    GPUSCOPE_KEY(PciHop, fatal_errors), GPUSCOPE_KEY(PciHop, acs_redirects)};

template <>
inline constexpr auto json_keys<PciPath> = std::tuple{
    GPUSCOPE_KEY(PciPath, address), GPUSCOPE_KEY(PciPath, adapter), GPUSCOPE_KEY(PciPath, hops),
    GPUSCOPE_KEY(PciPath, iommu)};

template <>
inline constexpr auto json_keys<FabricPort> = std::tuple{
    GPUSCOPE_KEY(FabricPort, device), GPUSCOPE_KEY(FabricPort, number), GPUSCOPE_KEY(FabricPort, link_layer),
    GPUSCOPE_KEY(FabricPort, state), GPUSCOPE_KEY(FabricPort, physical_state),
    GPUSCOPE_KEY(FabricPort, rate_gbit_per_second), GPUSCOPE_KEY(FabricPort, model),
    GPUSCOPE_KEY(FabricPort, board), GPUSCOPE_KEY(FabricPort, firmware), GPUSCOPE_KEY(FabricPort, card),
    GPUSCOPE_KEY(FabricPort, times_down), GPUSCOPE_KEY(FabricPort, unreadable)};

template <>
inline constexpr auto json_keys<HostSettings> = std::tuple{
    GPUSCOPE_KEY(HostSettings, swap_total_bytes), GPUSCOPE_KEY(HostSettings, swap_used_bytes),
    GPUSCOPE_KEY(HostSettings, transparent_huge_pages), GPUSCOPE_KEY(HostSettings, open_files_limit),
    GPUSCOPE_KEY(HostSettings, locked_memory_limit_bytes), GPUSCOPE_KEY(HostSettings, nccl_variables)};

template <>
inline constexpr auto json_keys<Platform> = std::tuple{
    GPUSCOPE_KEY(Platform, pci_paths), GPUSCOPE_KEY(Platform, fabric_ports), GPUSCOPE_KEY(Platform, nvswitches),
    GPUSCOPE_KEY(Platform, fabric_manager_runs), GPUSCOPE_KEY(Platform, gpudirect_rdma),
    GPUSCOPE_KEY(Platform, uptime_seconds), GPUSCOPE_KEY(Platform, settings)};
// clang-format on

}  // namespace gpuscope
