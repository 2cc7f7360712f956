#include "monitor/alert_tracker.hpp"

#include <algorithm>
#include <tuple>

namespace gpuscope {

std::vector<AlertTracker::Change> AlertTracker::update(const Capture& capture, Instant now) {
  std::vector<Change> changes;
  const Snapshot& snapshot = capture.latest();
  for (std::size_t i = 0; i < snapshot.gpus.size(); ++i) {
    const Gpu& gpu = capture.inventory.gpus[i];
    for (const AlertKind& kind : alert_kinds()) {
      const AlertRule& rule = settings_.*kind.rule;
      if (!rule.enabled) continue;
      Breach breach = kind.test(rule, gpu, snapshot.gpus[i]);
      // A sleeping GPU is neither hot nor full.
      if (snapshot.gpus[i].unavailable == Reason::asleep) breach.state = Breach::State::no;
      const bool holds = breach.state == Breach::State::yes;
      if (!holds && watches_.empty()) continue;
      const auto entry = watches_.try_emplace({identity_of(gpu), kind.id}).first;
      Watch& watch = entry->second;
      if (watch.alert) watch.alert->gpu = gpu.index;
      if (watch.alert && holds) watch.alert->summary = breach.summary;

      // With no reading, an alert neither fires nor resolves.
      if (breach.state == Breach::State::unknown || holds == watch.alert.has_value()) {
        watch.differs_since.reset();
      } else if (watch.differs_since = watch.differs_since.value_or(now);
                 now - *watch.differs_since >= rule.hold) {
        if (holds) {
          watch.alert = {std::string(kind.id),
                         gpu.index,
                         kind.severity,
                         std::move(breach.summary),
                         std::string(kind.action),
                         snapshot.time.value()};
        }
        changes.push_back({*watch.alert, holds});
        if (!holds) watch.alert.reset();
        watch.differs_since.reset();
      }
      if (!watch.alert && !watch.differs_since) watches_.erase(entry);
    }
  }
  std::erase_if(watches_, [&](const auto& entry) {
    const bool has_left = std::ranges::count(capture.inventory.gpus, entry.first.first, identity_of) == 0;
    if (has_left && entry.second.alert) changes.push_back({*entry.second.alert, false});
    return has_left;
  });
  return changes;
}

std::vector<Alert> AlertTracker::active() const {
  std::vector<Alert> alerts;
  for (const auto& [key, watch] : watches_) {
    if (watch.alert) alerts.push_back(*watch.alert);
  }
  std::ranges::stable_sort(
      alerts, {}, [](const Alert& a) { return std::tuple(a.severity != Severity::critical, a.gpu); });
  return alerts;
}

}  // namespace gpuscope
