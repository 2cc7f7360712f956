// A device's hwmon sensors. Their numbers differ between drivers and models, so they are found by label.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "os/sysroot.hpp"

namespace gpuscope {

struct HwmonChannel {
  std::string prefix;  // ".../hwmon3/temp2"; empty for a sensor that is not there

  explicit operator bool() const { return !prefix.empty(); }
};

class Hwmon {
 public:
  Hwmon(os::Sysroot root, std::string device_folder);

  // The first channel of the kind ("temp") with the first of the labels that one has. "" asks for a channel
  // with no label.
  HwmonChannel find(std::string_view kind, std::initializer_list<std::string_view> labels) const;
  // The channel with this name ("power1"), whatever its label.
  HwmonChannel named(std::string_view name) const;
  std::vector<HwmonChannel> all(std::string_view kind) const;

  // In the kernel's units; `attribute` is "_input" or the like.
  Reading read(const HwmonChannel& channel, std::string_view attribute) const;
  Reading celsius(const HwmonChannel& channel) const { return read(channel, "_input").over(1e3); }
  Reading limit_celsius(const HwmonChannel& channel, std::string_view attribute) const;

  // The folder has gone, or has appeared.
  bool moved() const;

 private:
  struct Entry {
    std::string kind;
    std::int64_t number = 0;
    std::string label;
    HwmonChannel channel;
  };

  std::string find_folder() const;

  os::Sysroot root_;
  std::string device_folder_;
  std::string folder_;
  std::vector<Entry> entries_;
};

}  // namespace gpuscope
