#include "monitor/history.hpp"

#include <algorithm>
#include <limits>

namespace gpuscope {
namespace {

constexpr float no_value = std::numeric_limits<float>::quiet_NaN();
// A little under a second, so that jitter drops no sample at the default interval.
constexpr Duration shortest_step{950};

}  // namespace

std::vector<Metric> History::charted_metrics() {
  std::vector<Metric> charted = Metric::all();
  std::erase_if(charted, [](Metric metric) { return metric->kind != MetricInfo::Kind::series; });
  return charted;
}

void History::store(Subject& subject, const Readings& readings, std::size_t slot) const {
  const Scope scope = subject.gpu ? Scope::gpu : Scope::host;
  for (const Metric metric : charted_) {
    if (metric->scope != scope) continue;
    const Reading& reading = readings[metric];
    auto ring = subject.rings.find(metric.index());
    if (ring == subject.rings.end() && !reading) continue;
    if (ring == subject.rings.end())
      ring = subject.rings.try_emplace(metric.index(), capacity, no_value).first;
    ring->second[slot] = reading ? static_cast<float>(*reading) : no_value;
  }
}

void History::add(const Capture& capture) {
  const Snapshot& snapshot = capture.latest();
  const Timestamp time = snapshot.time.value();
  const std::scoped_lock lock(mutex_);
  if (count_ > 0 && std::chrono::abs(time - times_[(count_ - 1) % capacity]) < shortest_step) return;
  const std::size_t slot = count_++ % capacity;
  times_[slot] = time;
  store(host_, snapshot.host, slot);

  std::map<std::string, Subject> present;
  for (std::size_t i = 0; i < snapshot.gpus.size(); ++i) {
    const std::string identity = identity_of(capture.inventory.gpus[i]);
    auto known = gpus_.extract(identity);
    Subject& subject = known ? present.insert(std::move(known)).position->second : present[identity];
    subject.gpu = capture.inventory.gpus[i].index;
    store(subject, snapshot.gpus[i].readings, slot);
  }
  gpus_ = std::move(present);
}

HistorySlice History::slice(Metric metric, Duration span) const {
  const std::scoped_lock lock(mutex_);
  // Newest first. Points that a clock which stepped back has put in the future are left out.
  std::vector<std::size_t> slots;
  for (std::size_t back = 1; back <= std::min(count_, capacity); ++back) {
    const std::size_t slot = (count_ - back) % capacity;
    if (!slots.empty() && times_[slots.front()] - times_[slot] > span) break;
    if (slots.empty() || times_[slot] < times_[slots.back()]) slots.push_back(slot);
  }
  std::ranges::reverse(slots);

  HistorySlice slice;
  for (const std::size_t slot : slots) slice.times.push_back(times_[slot]);
  const auto add_series = [&](const Subject& subject) {
    auto& values = slice.series.emplace_back(HistorySeries{subject.gpu}).values;
    const auto ring = subject.rings.find(metric.index());
    for (const std::size_t slot : slots)
      values.push_back(ring == subject.rings.end() ? no_value : ring->second[slot]);
  };
  if (metric->scope == Scope::host) add_series(host_);
  for (const auto& [identity, subject] : gpus_) {
    if (metric->scope == Scope::gpu) add_series(subject);
  }
  std::ranges::sort(slice.series, {}, &HistorySeries::gpu);
  return slice;
}

}  // namespace gpuscope
