#include "sources/jetson/reader.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "os/files.hpp"

namespace gpuscope {
namespace {

constexpr auto tegra_gpu_nodes = std::to_array<std::string_view>({"gp10b", "gv11b", "ga10b"});

bool is_jetson_gpu(const os::Sysroot& root, const std::string& device) {
  const std::string node = root.text(device + "of_node/name");
  if (node != "gpu") return std::ranges::find(tegra_gpu_nodes, node) != tegra_gpu_nodes.end();
  // Mali and Adreno GPUs have this name too.
  const std::string compatible = root.text(device + "of_node/compatible");
  return compatible.empty() ? root.exists(device + "load") : compatible.starts_with("nvidia,");
}

std::string jetson_name(const os::Sysroot& root) {
  for (const char* file : {"sys/firmware/devicetree/base/model", "proc/device-tree/model"}) {
    const std::string model = root.text(file);
    if (!model.empty()) return model.starts_with("NVIDIA") ? model : "NVIDIA " + model;
  }
  return "NVIDIA Jetson";
}

// Its type is "GPU-therm", or from JetPack 6 "gpu-thermal".
std::string find_gpu_thermal_zone(const os::Sysroot& root) {
  for (const std::string& name : root.list("sys/class/thermal")) {
    std::string zone = "sys/class/thermal/" + name + "/";
    if (name.starts_with("thermal_zone") && lowercase(root.text(zone + "type")).starts_with("gpu"))
      return zone;
  }
  return "";
}

class JetsonReader : public DeviceReader {
 public:
  JetsonReader(const os::Sysroot& root, std::string folder)
      : root_(root), folder_(std::move(folder)), zone_(find_gpu_thermal_zone(root)) {}

  Readings read_slow() override {
    // max_freq is only the limit of the present power mode.
    Reading hertz;
    const std::string levels = root_.text(folder_ + "available_frequencies");
    for (const std::string_view level : split_words(levels)) {
      if (const auto value = parse_number(level); value > hertz.value()) hertz = *value;
    }
    Readings slow;
    slow["core_clock_max_mhz"] = hertz.otherwise(root_.number(folder_ + "max_freq")).over(1e6);
    return slow;
  }

  GpuSample read(Instant /*now*/) override {
    GpuSample sample;
    sample.readings["busy_percent"] = root_.number(folder_ + "device/load").over(10);
    sample.readings["core_clock_mhz"] = root_.number(folder_ + "cur_freq").over(1e6);
    if (!zone_.empty())
      sample.readings["temperature_celsius"] = celsius(sample.readings["busy_percent"] == 0.0);
    return sample;
  }

 private:
  // An idle Orin cuts the power to the sensor, which then fails or reads -256 °C.
  Reading celsius(bool idle) const {
    constexpr double lowest_real_celsius = -100;
    const Reading reading = root_.number(zone_ + "temp").over(1e3);
    const bool is_off = reading ? *reading < lowest_real_celsius : idle && reading.is(Reason::failed);
    return is_off ? Reason::asleep : reading;
  }

  os::Sysroot root_;
  std::string folder_;
  std::string zone_;
};

}  // namespace

std::vector<SysfsDevice> find_jetson_gpus(const os::Sysroot& root) {
  std::vector<SysfsDevice> gpus;
  for (const std::string& name : root.list("sys/class/devfreq")) {
    const std::string folder = "sys/class/devfreq/" + name + "/";
    if (!is_jetson_gpu(root, folder + "device/")) continue;
    gpus.push_back({{.vendor = Vendor::nvidia,
                     .name = jetson_name(root),
                     .kernel_driver = std::string(os::base_name(root.link(folder + "device/driver"))),
                     .unified_memory = true},
                    folder});
  }
  return gpus;
}

std::unique_ptr<DeviceReader> open_jetson(const os::Sysroot& root, const SysfsDevice& device) {
  return std::make_unique<JetsonReader>(root, device.folder);
}

}  // namespace gpuscope
