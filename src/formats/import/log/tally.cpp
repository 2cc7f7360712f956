#include "formats/import/log/tally.hpp"

#include <tuple>

#include <fmt/core.h>

#include "base/text.hpp"
#include "base/unicode.hpp"
#include "base/units.hpp"

namespace gpuscope::klog {
namespace {

constexpr double run_seconds = 60;
constexpr std::size_t most_runs = 48;
// Past this many, an event is counted without its device. Grave ones have as many again to themselves.
constexpr std::size_t most_series = 512;
constexpr std::size_t most_devices = 512;
constexpr std::size_t most_message_bytes = 300;
constexpr std::size_t most_name_bytes = 64;

constexpr auto recovery_names = std::to_array<std::string_view>(
    {"", "reboot", "driver reload", "GPU reset", "recovery", "Fabric Manager restart"});

constexpr std::size_t slot_of(Clock clock) {
  return static_cast<std::size_t>(clock);
}

bool is_ended_by(const Sighting& what, Recovery recovery, std::string_view device) {
  using enum LogKind;
  // A GPU that left the bus needs its power cycled; the driver loads for the others regardless.
  const bool is_resettable_xid = what.kind == xid && what.code != xid_off_bus;
  switch (recovery) {
    case Recovery::reboot:
      return true;
    case Recovery::driver_reload:
      return is_resettable_xid || what.kind == sxid || what.kind == api_mismatch || what.kind == peermem;
    case Recovery::gpu_reset:
      return what.device == device &&
             (is_resettable_xid || what.kind == init_failed ||
              (what.severity == LogSeverity::fatal && (what.kind == gpu_ras || what.kind == gpu_reset)));
    case Recovery::request_withdrawn:
      return what.device == device && what.kind == xid && what.code == xid_recovery_action;
    case Recovery::fabric_restart:
      return what.kind == fabric_manager;
    case Recovery::none:
      break;
  }
  return false;
}

// Logs are also pasted newest first, and one after another, so the order of lines is the last resort.
bool came_before(Moment event, Moment recovery, Recovery kind) {
  if (recovery.clock == Clock::uptime && kind == Recovery::reboot) return true;
  return event.clock == recovery.clock && seconds_between(event.clock, event.seconds, recovery.seconds) >= 0;
}

// A central syslog holds many machines. Early in a boot, a machine may not know its name yet.
bool may_be_one_host(std::string_view a, std::string_view b) {
  const auto name_of = [](std::string_view host) { return host.substr(0, host.find('.')); };
  const auto is_unnamed = [&](std::string_view host) { return host.empty() || name_of(host) == "localhost"; };
  return is_unnamed(a) || is_unnamed(b) || name_of(a) == name_of(b);
}

template <class Runs>
void drop_surplus_runs(Runs& runs) {
  while (runs.size() > most_runs) {
    runs[1].first_seconds = runs[0].first_seconds;
    runs[1].count += runs[0].count;
    runs.erase(runs.begin());
  }
}

}  // namespace

bool Tally::Key::operator<(const Key& other) const {
  const auto parts = [](const Key& key) {
    return std::tie(key.what.kind, key.what.code, key.what.severity, key.clock, key.ended_by, key.what.device,
                    key.what.detail);
  };
  return parts(*this) < parts(other);
}

void Tally::advance(Stamp stamp) {
  KeptStamp& kept = last_stamps_.at(slot_of(clock_of(stamp.form)));
  if (stamp.form == StampForm::none || kept.text == stamp.text) return;
  kept.form = stamp.form;
  kept.text = stamp.text.substr(0, most_name_bytes);
  ++tick_;
}

void Tally::notice_reboot(const LogLine& line) {
  const Clock clock = clock_of(line.stamp.form);
  if (line.uptime.empty() || !has_dates(clock)) return;
  constexpr double out_of_order_seconds = 60;
  const auto uptime = static_cast<double>(parse_integer(line.uptime).value_or(0));
  if (uptime + out_of_order_seconds < last_uptime_seconds_ && line.host == last_uptime_host_) {
    const Moment last = moment_of(last_stamp(clock));
    // The date must have gone on by as long as the new boot has lasted.
    if (last.clock == clock &&
        seconds_between(clock, last.seconds, moment_of(line.stamp).seconds) >= uptime) {
      recover(Recovery::reboot, line);
    }
  }
  last_uptime_seconds_ = uptime;
  last_uptime_host_ = line.host;
}

Stamp Tally::last_stamp(Clock clock) const {
  const KeptStamp& kept = last_stamps_.at(slot_of(clock));
  return {kept.form, kept.text};
}

bool Tally::is_grave(const Sighting& sighting) const {
  if (sighting.severity != LogSeverity::unstated) return sighting.severity == LogSeverity::fatal;
  const auto known = xids_.find(sighting.code);
  return sighting.kind == LogKind::xid && known != xids_.end() && known->second.status == Status::fail;
}

Tally::Series& Tally::series_in(Book& book, Key key) {
  if (const auto found = book.find(key); found != book.end()) return found->second;
  if (book.size() >= (is_grave(key.what) ? 2 : 1) * most_series) {
    key.what.device.clear();
    key.what.detail.clear();
    if (key.what.kind != LogKind::xid || !xids_.contains(key.what.code)) key.what.code = 0;
  }
  return book[std::move(key)];
}

void Tally::add(Sighting sighting, const LogLine& line, double count) {
  const Moment now = moment_of(line.stamp);
  sighting.device.resize(std::min(sighting.device.size(), most_name_bytes));
  sighting.detail.resize(std::min(sighting.detail.size(), most_name_bytes));
  Key key{.what = std::move(sighting), .clock = now.clock};
  const auto precedes = [&](const auto& marks) {
    const auto& mark = marks.at(slot_of(now.clock));
    return mark && seconds_between(now.clock, now.seconds, *mark) > 1 &&
           may_be_one_host(line.host, recovered_host_);
  };
  if (precedes(boots_)) {
    key.ended_by = Recovery::reboot;
  } else if (precedes(reloads_) && is_ended_by(key.what, Recovery::driver_reload, {})) {
    key.ended_by = Recovery::driver_reload;
  }
  Book& book = key.ended_by == Recovery::none ? current_ : ended_;
  Series& series = series_in(book, std::move(key));

  const auto since = [&](double seconds) { return seconds_between(now.clock, seconds, now.seconds); };
  auto& runs = series.runs;
  auto next = runs.end();
  while (next != runs.begin() && since(std::prev(next)->first_seconds) < 0) --next;
  if (next != runs.begin()) {
    Run& run = *std::prev(next);
    const bool is_inside = since(run.last_seconds) <= 0;
    // The log has come back to a time that it had left: this part of it was given twice.
    if (is_inside && now.clock != Clock::none && series.tick != tick_) return;
    if (is_inside || since(run.first_seconds) < run_seconds) {
      if (!is_inside) run.last_seconds = now.seconds;
      run.count += count;
      series.tick = tick_;
      return;
    }
  }
  if (next == runs.end()) {
    series.message = line.message.substr(0, most_message_bytes);
    series.host = line.host.substr(0, most_name_bytes);
    series.time = line.stamp.text.substr(0, most_name_bytes);
    if (now.clock == Clock::uptime) series.time = fmt::format("{:.0f} s after boot", now.seconds);
    if (line.stamp.form == StampForm::unix_micros && now.seconds < 1e10)
      series.time = format_timestamp(Timestamp(Duration(static_cast<std::int64_t>(now.seconds * 1000))));
  }
  runs.insert(next, {now.seconds, now.seconds, count});
  series.tick = tick_;
  drop_surplus_runs(runs);
}

void Tally::retire(Key key, Series series) {
  Series& kept = series_in(ended_, std::move(key));
  for (const Run& run : series.runs) {
    const auto is_same = [&](const Run& other) { return other.first_seconds == run.first_seconds; };
    if (std::ranges::none_of(kept.runs, is_same)) kept.runs.push_back(run);
  }
  drop_surplus_runs(kept.runs);
  kept.message = std::move(series.message);
  kept.time = std::move(series.time);
}

void Tally::recover(Recovery recovery, const LogLine& line, std::string_view device) {
  const Moment now = moment_of(line.stamp);
  if (has_dates(now.clock) && (recovery == Recovery::reboot || recovery == Recovery::driver_reload)) {
    auto& mark = (recovery == Recovery::reboot ? boots_ : reloads_).at(slot_of(now.clock));
    if (!mark || seconds_between(now.clock, *mark, now.seconds) > 0) {
      mark = now.seconds;
      recovered_host_ = line.host.substr(0, most_name_bytes);
    }
  }
  for (auto entry = current_.begin(); entry != current_.end();) {
    const auto& [key, series] = *entry;
    if (!is_ended_by(key.what, recovery, device) || !may_be_one_host(series.host, line.host) ||
        !came_before({key.clock, series.runs.back().last_seconds}, now, recovery)) {
      ++entry;
      continue;
    }
    auto node = current_.extract(entry++);
    node.key().ended_by = recovery;
    retire(std::move(node.key()), std::move(node.mapped()));
  }
}

LoggedDevice* Tally::device(std::string_view address, bool is_gpu) {
  if (const auto found = devices_.find(address); found != devices_.end()) return &found->second;
  if (address.empty() || devices_.size() >= most_devices) return nullptr;
  return &devices_.emplace(address, LoggedDevice{.pci_address = std::string(address), .is_gpu = is_gpu})
              .first->second;
}

std::string Tally::address_of(std::string_view uuid) const {
  for (const auto& [address, logged] : devices_) {
    if (!uuid.empty() && logged.uuid == uuid) return address;
  }
  return "";
}

KernelEvent Tally::event_of(const Key& key, const Series& series, Moment end) {
  KernelEvent event{.kind = key.what.kind,
                    .severity = key.what.severity,
                    .device = printable(key.what.device),
                    .code = key.what.code,
                    .detail = printable(key.what.detail),
                    .ended_by = std::string(recovery_names.at(static_cast<std::size_t>(key.ended_by))),
                    .message = printable(series.message),
                    .time = printable(series.time)};
  // Uptime starts again at a reboot.
  const bool has_ages = key.clock != Clock::none && key.clock == end.clock &&
                        (has_dates(key.clock) || key.ended_by != Recovery::reboot);
  const auto age = [&](double seconds) {
    return has_ages ? std::optional(std::max(0.0, seconds_between(key.clock, seconds, end.seconds)))
                    : std::nullopt;
  };
  event.bursts.reserve(series.runs.size());
  for (const Run& run : series.runs)
    event.bursts.push_back({run.count, age(run.first_seconds), age(run.last_seconds)});
  return event;
}

KernelLog Tally::finish(std::optional<double> uptime_seconds) const {
  KernelLog log;
  std::array<Moment, clock_names.size()> ends;
  for (const Clock clock : {Clock::uptime, Clock::local, Clock::yearless, Clock::utc}) {
    Moment& end = ends.at(slot_of(clock));
    end = moment_of(last_stamp(clock));
    if (clock == Clock::uptime) end.seconds = std::max(end.seconds, uptime_seconds.value_or(0));
    if (!has_dates(end.clock)) continue;
    // Ages on two calendars cannot be moved together.
    log.clock = log.end_seconds ? "" : clock_names.at(slot_of(clock));
    log.end_seconds = end.seconds;
    log.boot_seconds = boots_.at(slot_of(clock));
  }
  for (const Book* book : {&current_, &ended_}) {
    for (const auto& [key, series] : *book) {
      // A whole boot that is given twice seems to end itself.
      const auto twin = current_.find({key.what, key.clock});
      if (book == &ended_ && twin != current_.end() && twin->second.time == series.time) continue;
      absorb(log.events, event_of(key, series, ends.at(slot_of(key.clock))), false);
    }
  }
  log.devices.reserve(devices_.size());
  for (const auto& [address, logged] : devices_) log.devices.push_back(logged);
  return log;
}

}  // namespace gpuscope::klog
