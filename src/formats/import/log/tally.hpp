// Counts a log's events in bounded memory, and knows which of them a reboot or a reset has ended.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "formats/import/log/line.hpp"
#include "model/kernel_log.hpp"
#include "model/xid.hpp"

namespace gpuscope::klog {

// What makes two lines repeats of each other.
struct Sighting {
  LogKind kind = LogKind::xid;
  LogSeverity severity = LogSeverity::unstated;
  std::string device;
  int code = 0;
  std::string detail;
};

enum class Recovery { none, reboot, driver_reload, gpu_reset, request_withdrawn, fabric_restart };

class Tally {
 public:
  // For every line of the log, before its events.
  void advance(Stamp stamp);
  // Before advance(). An uptime that falls while the date goes on tells of a reboot whose banner was filtered
  // out.
  void notice_reboot(const LogLine& line);
  void add(Sighting sighting, const LogLine& line, double count = 1);
  // `device` is for the recoveries of one GPU.
  void recover(Recovery recovery, const LogLine& line, std::string_view device = {});
  // Null for an empty address, and once there are more devices than any machine has.
  LoggedDevice* device(std::string_view address, bool is_gpu);
  std::string address_of(std::string_view uuid) const;
  Stamp last_stamp(Clock clock) const;

  // `uptime_seconds` replaces the last line's as the log's end.
  KernelLog finish(std::optional<double> uptime_seconds) const;

 private:
  struct Key {
    Sighting what;
    Clock clock = Clock::none;
    Recovery ended_by = Recovery::none;

    bool operator<(const Key& other) const;
  };
  struct Run {
    double first_seconds = 0;
    double last_seconds = 0;
    double count = 0;
  };
  struct Series {
    std::vector<Run> runs;
    std::uint64_t tick = 0;  // when it was last counted
    std::string message;
    std::string time;
    std::string host;
  };
  struct KeptStamp {
    StampForm form = StampForm::none;
    std::string text;
  };
  using Book = std::map<Key, Series>;

  Series& series_in(Book& book, Key key);
  void retire(Key key, Series series);
  bool is_grave(const Sighting& sighting) const;
  static KernelEvent event_of(const Key& key, const Series& series, Moment end);

  Book current_;
  Book ended_;
  std::map<std::string, LoggedDevice, std::less<>> devices_;
  std::map<int, XidMeaning> xids_ = all_xids();
  // By clock.
  std::array<KeptStamp, clock_names.size()> last_stamps_;
  std::array<std::optional<double>, clock_names.size()> boots_;
  std::array<std::optional<double>, clock_names.size()> reloads_;
  std::string recovered_host_;  // whose the newest of those marks is
  double last_uptime_seconds_ = 0;
  std::string last_uptime_host_;
  std::uint64_t tick_ = 0;  // how often the time has changed
};

// Adds the event, unless the log already tells of it. With `shares_clock` the ages of both are comparable.
void absorb(std::vector<KernelEvent>& events, KernelEvent event, bool shares_clock);

}  // namespace gpuscope::klog
