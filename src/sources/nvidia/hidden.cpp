#include "sources/nvidia/hidden.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "os/files.hpp"
#include "sources/host/confinement.hpp"

namespace gpuscope::nvidia {
namespace {

constexpr std::string_view driver_gpus_folder = "proc/driver/nvidia/gpus";

}  // namespace

Confinement::Confinement(const os::Sysroot& root) : root_(root) {
  // Without the control file no GPU can be used, and that is a fault of the set-up to be shown.
  if (!root.exists("dev/nvidiactl")) return;
  in_container_ = !container_kind(root).empty();
  has_driver_files_ = !root.list(driver_gpus_folder).empty();
  const auto is_refused = [&](const std::string& name) {
    return name.starts_with("nvidia") && parse_integer(name.substr(6)) &&
           !os::may_read(root.path("dev/" + name));
  };
  refuses_some_ =
      os::may_read(root.path("dev/nvidiactl")) && std::ranges::any_of(root.list("dev"), is_refused);
}

bool Confinement::hides(const std::string& pci_address, bool is_asleep) const {
  if (!has_driver_files_ || (!in_container_ && !refuses_some_)) return false;
  const std::string folder = std::string(driver_gpus_folder) + "/" + pci_address;
  if (!root_.exists(folder)) return in_container_;
  if (is_asleep) return false;
  const std::string information = root_.text(folder + "/information");
  const auto minor = find_value(information, "Device Minor", ':');
  if (!minor) return false;
  const std::string device = std::string("dev/nvidia").append(*minor);
  return root_.exists(device) ? refuses_some_ && !os::may_read(root_.path(device)) : in_container_;
}

}  // namespace gpuscope::nvidia
