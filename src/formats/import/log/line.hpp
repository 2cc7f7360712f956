// Splits the prefixes of dmesg, /dev/kmsg, the journal, syslog and Fabric Manager from a line's message.
#pragma once

#include <string_view>

#include "formats/import/log/stamp.hpp"

namespace gpuscope::klog {

enum class Speaker {
  unknown,  // no prefix shows that this is a log, though its message still may
  kernel,
  service,
  fabric_manager
};

struct LogLine {
  Speaker speaker = Speaker::unknown;
  Stamp stamp;
  bool is_relative = false;  // dmesg -H: it belongs to the minute that was last named
  std::string_view message;
  std::string_view host;    // where syslog or the journal names one
  std::string_view uptime;  // its whole seconds, also behind a date
};

LogLine split_log_line(std::string_view text);

}  // namespace gpuscope::klog
