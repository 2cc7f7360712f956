#include "sources/nvidia/identity.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "base/unicode.hpp"
#include "model/pci_address.hpp"

namespace gpuscope::nvidia {
namespace {

constexpr auto architectures = std::to_array<std::string_view>(
    {"Kepler", "Maxwell", "Pascal", "Volta", "Turing", "Ampere", "Ada", "Hopper", "Blackwell"});
static_assert(architectures.size() == nvml::architecture_blackwell - nvml::architecture_kepler + 1);

std::string id_pair(unsigned packed) {
  return fmt::format("{:04x}:{:04x}", packed & 0xFFFFU, packed >> 16U);
}

}  // namespace

std::string address_of(const nvml::PciInfo& pci) {
  const std::string_view text(pci.bus_id.data(), pci.bus_id.size());
  return parse_pci_address(text.substr(0, text.find('\0'))).value_or("");
}

Gpu read_pci_identity(Device& device) {
  Gpu gpu{.vendor = Vendor::nvidia};
  nvml::PciInfo pci{};
  if (device.call(device->nvmlDeviceGetPciInfo_v3, device.handle(), &pci) != nvml::success) return gpu;
  gpu.pci_address = address_of(pci);
  gpu.pci_id = id_pair(pci.id);
  gpu.pci_subsystem_id = id_pair(pci.subsystem_id);
  return gpu;
}

void read_identity(Device& device, Gpu& gpu) {
  gpu.name = device.text(device->nvmlDeviceGetName);
  // Driver 555 under WSL returns bytes that are not text. The PCI name then stands in.
  if (contains(gpu.name, "\uFFFD")) gpu.name.clear();
  gpu.uuid = device.text(device->nvmlDeviceGetUUID);
  gpu.serial = device.text(device->nvmlDeviceGetSerial);
  gpu.firmware = device.text(device->nvmlDeviceGetVbiosVersion);

  gpu.inforom = device.text(device->nvmlDeviceGetInforomImageVersion);
  const Reading mode = device.number(device->nvmlDeviceGetVirtualizationMode);
  if (mode == Reading(nvml::virtualization_passthrough)) gpu.virtualization = "passthrough";
  if (mode == Reading(nvml::virtualization_vgpu)) gpu.virtualization = "vgpu";

  const Reading code = device.number(device->nvmlDeviceGetArchitecture);
  if (code && *code >= nvml::architecture_kepler && *code <= nvml::architecture_blackwell) {
    gpu.architecture = architectures.at(static_cast<std::size_t>(*code) - nvml::architecture_kepler);
  }
  int major = 0;
  int minor = 0;
  if (device.call(device->nvmlDeviceGetCudaComputeCapability, device.handle(), &major, &minor) ==
      nvml::success) {
    gpu.compute_capability = fmt::format("{}.{}", major, minor);
  }
  // Jetson Xavier, Orin and Thor, and GB10. Some of their drivers report a memory size all the same.
  for (const std::string_view integrated : {"7.2", "8.7", "10.1", "11.0", "12.1"}) {
    gpu.unified_memory |= gpu.compute_capability == integrated;
  }
}

Software read_versions(const nvml::Library& library) {
  Software software;
  std::array<char, nvml::text_bytes + 1> text{};
  if (library.nvmlSystemGetDriverVersion(text.data(), nvml::text_bytes) == nvml::success) {
    software.nvidia_driver = valid_utf8(text.data());
  }
  if (int cuda = 0; library.nvmlSystemGetCudaDriverVersion(&cuda) == nvml::success && cuda > 0) {
    software.cuda_driver = fmt::format("{}.{}", cuda / 1000, cuda % 1000 / 10);
  }
  return software;
}

}  // namespace gpuscope::nvidia
