// The layout of nvidia-bug-report.log: sections between rules of underscores, each opening with its file or
// command. Most hold things that only look like what is wanted, such as X logs with times like dmesg's.
#pragma once

#include <string_view>

#include "model/inventory.hpp"

namespace gpuscope {

class BugReportFilter {
 public:
  enum class Use {
    anything,  // the line is not in a bug report
    nothing,
    command,        // it starts a tool's output
    output,         // of nvidia-smi or ibstat
    log_start,      // it starts a log, which may repeat or precede the one before
    old_log_start,  // of a boot before the present one
    log,
  };

  // Takes every line of a file, in order.
  Use add(std::string_view line);

  bool has_started() const { return has_started_; }
  bool is_cut() const { return use_ != Use::anything; }
  const System& system() const { return system_; }

 private:
  Use open_section(std::string_view title);

  bool has_started_ = false;
  bool wants_title_ = false;
  bool has_commands_ = false;
  bool has_logs_ = false;
  Use use_ = Use::anything;
  System system_;
};

}  // namespace gpuscope
