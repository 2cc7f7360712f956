#include "model/merge_series.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace gpuscope {
namespace {

void fill_readings(Readings& readings, const Readings& other, bool order_is_known) {
  static const std::vector<Metric> metrics = Metric::all();
  for (const Metric metric : metrics) {
    // Without times, the larger count is the later one.
    const bool counts_more = !order_is_known && metric->kind == MetricInfo::Kind::counter &&
                             other[metric].value() > readings[metric].value();
    readings[metric] = counts_more ? other[metric] : readings[metric].otherwise(other[metric]);
  }
}

void fill_sample(GpuSample& sample, GpuSample other, bool order_is_known) {
  const auto in_trouble = [](const GpuSample& s) { return s.unavailable && is_trouble(*s.unavailable); };
  if (in_trouble(sample)) return;
  const bool is_blank = sample.readings == Readings() && sample.processes.empty();
  if (other.unavailable) {
    // Only a later reading shows that a lost GPU is back.
    if (is_blank || (in_trouble(other) && !order_is_known)) sample = std::move(other);
    return;
  }
  if (sample.unavailable && other.readings == Readings()) return;
  if (sample.unavailable) sample = {};
  // An idle link drops to generation 1. Beside another moment's load, that would look like a fault.
  const Reading busy = sample.readings["busy_percent"];
  const Reading other_busy = other.readings["busy_percent"];
  constexpr double same_load_percent = 10;
  if (busy && other_busy && *busy > *other_busy + same_load_percent) other.readings["pcie_generation"] = {};
  fill_readings(sample.readings, other.readings, order_is_known);
  if (sample.processes.empty() && (!other.processes.empty() || is_blank)) {
    sample.processes = std::move(other.processes);
    sample.processes_missing = other.processes_missing;
  }
  if (sample.mig_instances.empty()) sample.mig_instances = std::move(other.mig_instances);
  if (sample.note.empty()) sample.note = std::move(other.note);
}

void fill_snapshot(Snapshot& snapshot, const Snapshot& other) {
  const bool order_is_known = snapshot.time && other.time && snapshot.time != other.time;
  for (std::size_t i = 0; i < snapshot.gpus.size(); ++i) {
    fill_sample(snapshot.gpus[i], other.gpus[i], order_is_known);
  }
  fill_readings(snapshot.host, other.host, order_is_known);
}

bool same_snapshot(const Snapshot& left, const Snapshot& right) {
  return left.time == right.time &&
         std::ranges::equal(left.gpus, right.gpus, {}, &GpuSample::readings, &GpuSample::readings);
}

// Snapshots of one time become one, but for those of the same series, whose clock may be coarse.
std::vector<Snapshot> interleaved(std::vector<Snapshot> first, std::vector<Snapshot> second) {
  std::vector<Snapshot> both;
  both.reserve(first.size() + second.size());
  auto next = second.begin();
  for (Snapshot& snapshot : first) {
    while (next != second.end() && next->time < snapshot.time) both.push_back(std::move(*next++));
    if (next != second.end() && next->time == snapshot.time) fill_snapshot(snapshot, *next++);
    both.push_back(std::move(snapshot));
  }
  std::move(next, second.end(), std::back_inserter(both));
  return both;
}

}  // namespace

std::vector<Snapshot> merge_series(std::vector<std::vector<Snapshot>> all) {
  if (all.size() == 1) return std::move(all.front());
  std::vector<Snapshot> ends;
  ends.reserve(all.size());
  std::vector<Snapshot> timed;
  std::vector<Snapshot> untimed;
  for (std::vector<Snapshot>& series : all) {
    ends.push_back(series.back());
    if (series.back().time) {
      timed = interleaved(std::move(timed), std::move(series));
      continue;
    }
    series.pop_back();
    if (std::ranges::search(untimed, series, same_snapshot).empty()) {
      std::ranges::move(series, std::back_inserter(untimed));
    }
  }
  std::ranges::stable_sort(ends, std::greater(), &Snapshot::time);
  if (timed.empty()) timed.push_back(ends.front());
  for (const Snapshot& end : ends) fill_snapshot(timed.back(), end);
  std::ranges::move(timed, std::back_inserter(untimed));
  return untimed;
}

}  // namespace gpuscope
