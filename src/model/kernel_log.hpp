// The lines of a kernel log that bear on a machine's health, with their repeats folded.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/reading.hpp"

namespace gpuscope {

enum class LogKind {
  xid,
  sxid,
  off_bus,
  init_failed,
  api_mismatch,
  aer,
  link_limited,
  host_error,  // machine checks and EDAC
  link_down,
  gpu_hang,
  gpu_reset,  // fatal where it failed
  gpu_ras,
  bad_page_limit,
  peermem,
  fabric_manager
};

inline constexpr auto log_kind_names = std::to_array<std::string_view>(
    {"xid", "sxid", "off_bus", "init_failed", "api_mismatch", "aer", "link_limited", "host_error",
     "link_down", "gpu_hang", "gpu_reset", "gpu_ras", "bad_page_limit", "peermem", "fabric_manager"});

// As the line itself states it.
enum class LogSeverity { unstated, corrected, non_fatal, fatal };

inline constexpr auto log_severity_names =
    std::to_array<std::string_view>({"unstated", "corrected", "non_fatal", "fatal"});

// Repeats that came close together. Ages count back from the log's end; lines without times have none.
struct LogBurst {
  double count = 1;
  std::optional<double> first_age_seconds;
  std::optional<double> last_age_seconds;
};

struct KernelEvent {
  LogKind kind = LogKind::xid;
  LogSeverity severity = LogSeverity::unstated;
  std::string device;  // a PCI address, a network interface or a DIMM; empty where the line names none
  int code = 0;        // of an Xid or an SXid
  // Xid 154: the recovery that it asks for. link_limited: "width" or "speed". link_down: who reported it.
  std::string detail;
  std::string ended_by;          // "reboot", "driver reload" or "GPU reset", where one came afterwards
  std::vector<LogBurst> bursts;  // oldest first; at least one
  // The line that opened the latest burst, without its prefix, and its time as the log wrote it.
  std::string message;
  std::string time;

  double count() const {
    double sum = 0;
    for (const LogBurst& burst : bursts) sum += burst.count;
    return sum;
  }
};

// What the log says of a GPU or a fabric adapter, for when there is no inventory.
struct LoggedDevice {
  std::string pci_address;
  bool is_gpu = false;
  std::string uuid;
  std::string serial;
  std::string bridge;  // one that is above it
};

struct KernelLog {
  // Why there is no log to judge. A log that could not be read is never a log without faults.
  std::optional<Reason> missing = Reason::unsupported;
  bool is_live = false;     // read from the running kernel, so that ages count back from the reading
  double kernel_lines = 0;  // a syslog may hold none
  std::vector<KernelEvent> events;
  std::vector<LoggedDevice> devices;
  // These place one file beside another. `clock` is empty unless the lines carry dates.
  std::string clock;
  std::optional<double> end_seconds;
  std::optional<double> boot_seconds;
};

}  // namespace gpuscope
