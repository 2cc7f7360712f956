// Reads a kernel log, a journal, a syslog or Fabric Manager's log line by line, in bounded memory.
#pragma once

#include <optional>
#include <string_view>

#include "formats/import/log/messages.hpp"
#include "model/kernel_log.hpp"

namespace gpuscope {

// One reader for each file.
class KernelLogReader {
 public:
  // Takes any line, with its timestamp still on it. Returns whether it is recognisably a log's.
  bool add(std::string_view text);
  // `missing` is set if no line was. Ages count back from the last line, or from a later uptime.
  KernelLog finish(std::optional<double> uptime_seconds = std::nullopt);

 private:
  bool read_kernel(const klog::Message& message);
  bool read_unprefixed(std::string_view text);

  klog::Tally tally_;
  klog::Thread thread_;
  double kernel_lines_ = 0;
  bool has_lines_ = false;
  bool boot_follows_ = false;
};

// What both logs tell of is counted once.
void merge_logs(KernelLog& into, KernelLog other);
// Moves the log's end later.
void age_log(KernelLog& log, double seconds);

}  // namespace gpuscope
