#include "sources/tpu/coral.hpp"

#include <limits>

#include <fmt/core.h>

#include "base/text.hpp"
#include "sources/tpu/class_device.hpp"

namespace gpuscope {
namespace {

class PciCoralReader : public DeviceReader {
 public:
  PciCoralReader(const os::Sysroot& root, const SysfsDevice& device)
      : root_(root),
        apex_(find_class_device(root, "apex", device.gpu.pci_address)),
        names_(root, "/dev/apex_") {}

  void describe(Gpu& gpu) const override {
    if (!apex_.empty()) gpu.uuid = root_.text(apex_ + "/unique_id");
  }

  bool files_moved() const override { return apex_.empty() || !root_.exists(apex_); }

  Readings read_slow() override {
    Readings slow;
    if (!apex_.empty()) slow["temperature_limit_celsius"] = unless_zero(number("trip_point0_temp").over(1e3));
    return slow;
  }

  GpuSample read(Instant /*now*/) override {
    if (apex_.empty()) return unavailable_sample(Reason::unsupported, "Its driver, apex, is not loaded.");
    if (const std::string status = root_.text(apex_ + "/status"); !status.empty() && status != "ALIVE") {
      return unavailable_sample(Reason::failed, fmt::format("Its driver gives its status as {}.", status));
    }
    // A chip that does not answer reads as all ones, which the driver turns into -89.7 °C.
    constexpr double lowest_real_celsius = -60;
    const Reading celsius = number("temp").over(1e3);
    GpuSample sample;
    sample.readings["temperature_celsius"] =
        celsius && *celsius < lowest_real_celsius ? Reason::failed : celsius;
    return sample;
  }

  void add_processes(GpuSample& sample, const OpenDevices& /*open*/, const DrmUsage& /*drm*/,
                     Instant now) override {
    // device_owner keeps the last owner's id after it has gone.
    const Reading owned = number("is_device_owned");
    const Reading owner = owned.value() > 0 ? number("device_owner") : owned;
    if (!owner) {
      sample.processes_missing = owner.reason();
    } else if (*owner > 0 && *owner <= std::numeric_limits<int>::max()) {
      names_.describe(
          sample.processes.emplace_back(Process{.pid = static_cast<int>(*owner), .type = "compute"}), now);
    }
  }

 private:
  Reading number(const char* file) const { return root_.number(apex_ + "/" + file); }

  os::Sysroot root_;
  std::string apex_;
  ProcessNames names_;
};

// It changes its ids when a program first loads its firmware.
bool is_usb_coral(const os::Sysroot& root, const std::string& folder) {
  const std::string vendor = root.text(folder + "idVendor");
  if (vendor != "1a6e" && vendor != "18d1") return false;
  return root.text(folder + "idProduct") == (vendor == "1a6e" ? "089a" : "9302");
}

class UsbCoralReader : public DeviceReader {
 public:
  UsbCoralReader(os::Sysroot root, std::string folder) : root_(std::move(root)), folder_(std::move(folder)) {}

  GpuSample read(Instant /*now*/) override {
    if (!is_usb_coral(root_, folder_)) return unavailable_sample(Reason::lost, "It has left its USB port.");
    return unavailable_sample(Reason::unsupported, "A USB Coral has no kernel driver, and so no readings.");
  }

 private:
  os::Sysroot root_;
  std::string folder_;
};

}  // namespace

bool is_pci_coral(const Gpu& gpu) {
  return gpu.pci_id == "1ac1:089a";
}

void identify_pci_coral(const os::Sysroot& /*root*/, Gpu& gpu) {
  gpu.name = "Google Coral Edge TPU";
}

std::unique_ptr<DeviceReader> open_pci_coral(const os::Sysroot& root, const SysfsDevice& device) {
  return std::make_unique<PciCoralReader>(root, device);
}

std::vector<SysfsDevice> find_usb_corals(const os::Sysroot& root) {
  std::vector<SysfsDevice> corals;
  for (const std::string& name : root.list("sys/bus/usb/devices")) {
    // Leave out the interfaces ("2-1:1.0") and the controllers ("usb2").
    if (contains(name, ":") || name.starts_with("usb")) continue;
    std::string folder = "sys/bus/usb/devices/" + name + "/";
    if (!is_usb_coral(root, folder)) continue;
    corals.push_back({{.vendor = Vendor::google, .name = "Google Coral USB Accelerator"}, std::move(folder)});
  }
  return corals;
}

std::unique_ptr<DeviceReader> open_usb_coral(const os::Sysroot& root, const SysfsDevice& device) {
  return std::make_unique<UsbCoralReader>(root, device.folder);
}

}  // namespace gpuscope
