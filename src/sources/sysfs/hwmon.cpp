#include "sources/sysfs/hwmon.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace gpuscope {

Hwmon::Hwmon(os::Sysroot root, std::string device_folder)
    : root_(std::move(root)), device_folder_(std::move(device_folder)), folder_(find_folder()) {
  if (folder_.empty()) return;
  for (const std::string& file : root_.list(folder_)) {
    const std::string name = file.substr(0, file.find('_'));
    const std::size_t digits = std::min(name.find_first_of("0123456789"), name.size());
    const auto number = parse_integer(std::string_view(name).substr(digits));
    if (!number || named(name)) continue;
    entries_.push_back({.kind = name.substr(0, digits),
                        .number = *number,
                        .label = root_.text(folder_ + name + "_label"),
                        .channel = {folder_ + name}});
  }
  std::ranges::stable_sort(entries_, {}, &Entry::number);
}

std::string Hwmon::find_folder() const {
  for (const std::string& name : root_.list(device_folder_ + "hwmon")) {
    std::string folder = device_folder_ + "hwmon/" + name + "/";
    // i915 adds a folder for each tile, named "i915_gt0" and so on.
    if (!contains(root_.text(folder + "name"), "_gt")) return folder;
  }
  return "";
}

HwmonChannel Hwmon::find(std::string_view kind, std::initializer_list<std::string_view> labels) const {
  for (const std::string_view label : labels) {
    for (const Entry& entry : entries_) {
      if (entry.kind == kind && entry.label == label) return entry.channel;
    }
  }
  return {};
}

HwmonChannel Hwmon::named(std::string_view name) const {
  const std::string prefix = std::string(folder_).append(name);
  const auto has_prefix = [&](const Entry& entry) { return entry.channel.prefix == prefix; };
  return {std::ranges::any_of(entries_, has_prefix) ? prefix : ""};
}

std::vector<HwmonChannel> Hwmon::all(std::string_view kind) const {
  std::vector<HwmonChannel> channels;
  for (const Entry& entry : entries_) {
    if (entry.kind == kind) channels.push_back(entry.channel);
  }
  return channels;
}

Reading Hwmon::read(const HwmonChannel& channel, std::string_view attribute) const {
  return channel ? root_.number(std::string(channel.prefix).append(attribute)) : Reason::unsupported;
}

Reading Hwmon::limit_celsius(const HwmonChannel& channel, std::string_view attribute) const {
  // Where a limit is not set, drivers write 0, absolute zero, or the top of the register's range.
  constexpr double highest_real_limit = 150;
  const Reading limit = read(channel, attribute).over(1e3);
  return limit && (*limit <= 0 || *limit > highest_real_limit) ? Reason::unsupported : limit;
}

bool Hwmon::moved() const {
  return folder_.empty() ? !find_folder().empty() : !root_.exists(folder_);
}

}  // namespace gpuscope
