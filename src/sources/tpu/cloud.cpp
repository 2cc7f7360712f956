#include "sources/tpu/cloud.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "os/files.hpp"
#include "sources/tpu/class_device.hpp"

namespace gpuscope {
namespace {

struct TpuModel {
  std::string_view pci_id;
  std::string_view subsystem_device;  // empty for any
  std::string_view name;
  double memory_gib;  // of one PCI function; 0 if unknown
  std::string_view note;
};

// Frameworks see two devices on each v2, v3 and 7x chip. On the bus a v2 or v3 is one function, and a 7x two.
constexpr std::string_view two_cores =
    "Frameworks see this chip as two devices, each with half of its memory.";
constexpr auto tpu_models = std::to_array<TpuModel>({
    {"1ae0:0027", ":004e", "Google TPU v2", 16, two_cores},
    {"1ae0:0027", ":004f", "Google TPU v3", 32, two_cores},
    {"1ae0:0027", "", "Google TPU v2 or v3", 0, two_cores},
    {"1ae0:005e", "", "Google TPU v4", 32},
    {"1ae0:0063", "", "Google TPU v5e", 16},
    {"1ae0:0062", "", "Google TPU v5p", 95},
    {"1ae0:006f", "", "Google TPU v6e", 32},
    {"1ae0:0076", "", "Google TPU7x", 96,
     "It is one of the two devices of a chip, with half of the chip's memory."},
});

const TpuModel* tpu_model(const Gpu& gpu) {
  const auto found = std::ranges::find_if(tpu_models, [&](const TpuModel& model) {
    return model.pci_id == gpu.pci_id && gpu.pci_subsystem_id.ends_with(model.subsystem_device);
  });
  return found == tpu_models.end() ? nullptr : &*found;
}

class CloudTpuReader : public DeviceReader {
 public:
  CloudTpuReader(const os::Sysroot& root, const SysfsDevice& device)
      : root_(root), device_(device), model_(*tpu_model(device.gpu)), names_(root) {}

  Readings read_slow() override {
    nodes_ = find_nodes();
    Readings slow;
    slow["memory_total_bytes"] = unless_zero(model_.memory_gib * gibibyte);
    return slow;
  }

  GpuSample read(Instant /*now*/) override { return {.note = std::string(model_.note)}; }

  void add_processes(GpuSample& sample, const OpenDevices& open, const DrmUsage& /*drm*/,
                     Instant now) override {
    std::set<int> owners;
    for (const std::string& node : nodes_) owners.merge(open.holders_of(node));
    for (const int pid : owners) {
      names_.describe(sample.processes.emplace_back(Process{.pid = pid, .type = "compute"}), now);
    }
    sample.processes_missing = nodes_.empty() ? Reason::unsupported : open.missing();
  }

 private:
  // Up to v4 a TPU has a driver of its own. Later ones are opened through VFIO, by group or by device.
  std::vector<std::string> find_nodes() const {
    std::vector<std::string> nodes;
    const auto add = [&](std::string_view folder, const std::string& entry) {
      if (!entry.empty()) nodes.push_back(fmt::format("{}/{}", folder, os::base_name(entry)));
    };
    add("/dev", find_class_device(root_, "accel", device_.gpu.pci_address));
    add("/dev/vfio", root_.link(device_.folder + "iommu_group"));
    add("/dev/vfio/devices", find_class_device(root_, "vfio-dev", device_.gpu.pci_address));
    return nodes;
  }

  os::Sysroot root_;
  SysfsDevice device_;
  TpuModel model_;
  ProcessNames names_;
  std::vector<std::string> nodes_;
};

}  // namespace

bool is_cloud_tpu(const Gpu& gpu) {
  return tpu_model(gpu) != nullptr;
}

void identify_cloud_tpu(const os::Sysroot& /*root*/, Gpu& gpu) {
  gpu.name = tpu_model(gpu)->name;
}

std::unique_ptr<DeviceReader> open_cloud_tpu(const os::Sysroot& root, const SysfsDevice& device) {
  return std::make_unique<CloudTpuReader>(root, device);
}

}  // namespace gpuscope
