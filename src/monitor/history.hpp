// The last hour of the charted metrics, in memory: at most one point a second, as 32-bit floats.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "model/capture.hpp"

namespace gpuscope {

struct HistorySeries {
  std::optional<int> gpu;     // unset for the host
  std::vector<float> values;  // NaN where there was no reading
};

struct HistorySlice {
  std::vector<Timestamp> times;
  std::vector<HistorySeries> series;
};

// One thread may add while others read.
class History {
 public:
  static constexpr std::size_t capacity = 3600;

  void add(const Capture& capture);
  // The points of a metric of kind `series` that lie within `span` of the newest.
  HistorySlice slice(Metric metric, Duration span) const;

 private:
  struct Subject {
    std::optional<int> gpu;
    // A ring for each metric that has ever had a value, by its index in the catalogue.
    std::map<std::size_t, std::vector<float>> rings;
  };

  void store(Subject& subject, const Readings& readings, std::size_t slot) const;

  mutable std::mutex mutex_;
  std::size_t count_ = 0;
  std::vector<Timestamp> times_ = std::vector<Timestamp>(capacity);
  Subject host_;
  std::map<std::string, Subject> gpus_;  // by identity, since indices shift when a GPU appears
  std::vector<Metric> charted_ = charted_metrics();

  static std::vector<Metric> charted_metrics();
};

}  // namespace gpuscope
