#include "sources/drm/open_devices.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include <fmt/core.h>

#include "base/text.hpp"
#include "os/files.hpp"
#include "sources/host/process_names.hpp"

namespace gpuscope {
namespace {

constexpr std::chrono::seconds search_interval(5);
constexpr auto node_prefixes =
    std::to_array<std::string_view>({"/dev/dri/", "/dev/kfd", "/dev/accel", "/dev/vfio/"});

bool is_accelerator_node(std::string_view path) {
  return std::ranges::any_of(node_prefixes,
                             [path](std::string_view start) { return path.starts_with(start); });
}

}  // namespace

void OpenDevices::refresh(Instant now) {
  if (!searched_ || now - *searched_ >= search_interval) {
    searched_ = now;
    search();
    return;
  }
  std::erase_if(open_, [this](const OpenDevice& open) {
    return root_.link(fmt::format("proc/{}/fd/{}", open.pid, open.descriptor)) != open.node;
  });
}

std::set<int> OpenDevices::holders_of(std::string_view node) const {
  std::set<int> pids;
  for (const OpenDevice& open : open_) {
    if (open.node == node) pids.insert(open.pid);
  }
  return pids;
}

void OpenDevices::search() {
  std::set<int> pids;
  for (const std::string& name : root_.list("proc")) {
    const std::int64_t pid = parse_integer(name).value_or(0);
    if (pid > 0 && pid <= std::numeric_limits<int>::max()) pids.insert(static_cast<int>(pid));
  }
  open_.clear();
  missing_.reset();
  // The hidepid mount option leaves other users' processes out of /proc, and so the first one.
  const bool hides_others = !pids.contains(1) && root_.exists("proc/self");
  if (hides_others || !sees_host_pids(root_)) missing_ = Reason::denied;
  if (pids.empty()) missing_ = Reason::unsupported;
  for (const int pid : pids) search_process(pid);
}

void OpenDevices::search_process(int pid) {
  const std::string folder = root_.path(fmt::format("proc/{}/fd/", pid));
  const auto descriptors = os::list_directory(folder);
  if (!descriptors) {
    if (descriptors.error().kind == Error::Kind::denied) missing_ = Reason::denied;
    return;
  }
  for (const std::string& descriptor : *descriptors) {
    auto target = os::read_link(folder + descriptor);
    if (target && is_accelerator_node(*target)) open_.push_back({pid, descriptor, std::move(*target)});
    // Without CAP_SYS_PTRACE even root may list the links and not follow them.
    if (!target && target.error().kind == Error::Kind::denied) {
      missing_ = Reason::denied;
      return;
    }
  }
}

}  // namespace gpuscope
