#include "monitor/history.hpp"

#include <gmock/gmock.h>

namespace gpuscope {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsNan;

Capture power_at(Duration time, const std::map<std::string, Reading>& watts_by_address) {
  Capture capture{.snapshots = {{.time = Timestamp(time)}}};
  for (const auto& [address, watts] : watts_by_address) {
    capture.inventory.gpus.push_back(
        {.index = static_cast<int>(capture.inventory.gpus.size()), .pci_address = address});
    capture.snapshots[0].gpus.emplace_back().readings["power_watts"] = watts;
  }
  return capture;
}

TEST(History, KeepsAnHourAtOnePointASecond) {
  History history;
  for (int half = 0; half < 7400; ++half) history.add(power_at(half * 500ms, {{"a", half}}));
  EXPECT_EQ(history.slice("power_watts", 2h).times.size(), 3600U);
  EXPECT_THAT(history.slice("power_watts", 2s).series.at(0).values, ElementsAre(7394, 7396, 7398));
}

TEST(History, GapsStayGapsAndSeriesFollowTheirGpu) {
  History history;
  history.add(power_at(1s, {{"b", 70}}));
  history.add(power_at(2s, {{"a", 5}, {"b", Reason::lost}}));
  const HistorySlice slice = history.slice("power_watts", 1h);
  EXPECT_THAT(slice.series.at(0).values, ElementsAre(IsNan(), 5));
  EXPECT_THAT(slice.series.at(1).values, ElementsAre(70, IsNan()));
}

TEST(History, TimesAscendAfterTheClockStepsBack) {
  History history;
  for (const int second : {10, 11, 12, 13, 11, 12}) history.add(power_at(second * 1s, {{"a", second}}));
  EXPECT_THAT(history.slice("power_watts", 1h).series.at(0).values, ElementsAre(10, 11, 12));
}

}  // namespace
}  // namespace gpuscope
