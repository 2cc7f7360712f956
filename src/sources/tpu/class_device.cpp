#include "sources/tpu/class_device.hpp"

#include <fmt/core.h>

#include "os/files.hpp"
#include "sources/pci/scan.hpp"

namespace gpuscope {

std::string find_class_device(const os::Sysroot& root, std::string_view class_name,
                              std::string_view pci_address) {
  const std::string below_device = pci_file(pci_address, class_name);
  if (const auto names = root.list(below_device); !names.empty()) return below_device + "/" + names.front();
  const std::string class_folder = fmt::format("sys/class/{}/", class_name);
  for (const std::string& name : root.list(class_folder)) {
    std::string entry = class_folder + name;
    if (os::base_name(root.link(entry + "/device")) == pci_address ||
        root.text(entry + "/pci_address") == pci_address) {
      return entry;
    }
  }
  return "";
}

}  // namespace gpuscope
