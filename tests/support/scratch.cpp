#include "support/scratch.hpp"

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include <fmt/core.h>

namespace gpuscope::test {

namespace fs = std::filesystem;

Scratch::Scratch() : folder_((fs::temp_directory_path() / "gpuscope-test-XXXXXX").string()) {
  if (::mkdtemp(folder_.data()) == nullptr) throw std::runtime_error("cannot create " + folder_);
}

Scratch::~Scratch() {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

std::string Scratch::path(std::string_view relative) const {
  return relative.empty() ? folder_ : fmt::format("{}/{}", folder_, relative);
}

std::string Scratch::write(std::string_view relative, std::string_view content) const {
  const fs::path file = path(relative);
  fs::create_directories(file.parent_path());
  std::ofstream(file, std::ios::binary) << content;
  return file.string();
}

void Scratch::link(std::string_view relative, std::string_view target) const {
  const fs::path file = path(relative);
  fs::create_directories(file.parent_path());
  fs::remove(file);
  fs::create_symlink(target, file);
}

void Scratch::remove(std::string_view relative) const {
  fs::remove_all(path(relative));
}

std::string Scratch::add_pci_device(const PciDevice& device) const {
  const std::string place = fmt::format("devices/{}/{}", device.parents, device.address);
  const std::string driver = device.driver.empty() ? "" : fmt::format("DRIVER={}\n", device.driver);
  write("sys/" + place + "/uevent", fmt::format("{}PCI_CLASS={}\nPCI_ID={}\nPCI_SLOT_NAME={}\n", driver,
                                                device.class_code, device.id, device.address));
  link("sys/bus/pci/devices/" + device.address, "../../../" + place);
  return "sys/" + place + "/";
}

}  // namespace gpuscope::test
