#include "monitor/alert_tracker.hpp"

#include <gmock/gmock.h>

namespace gpuscope {
namespace {

using namespace std::chrono_literals;

class Alerts : public testing::Test {
 protected:
  Readings& readings() { return capture.snapshots[0].gpus[0].readings; }

  // "+temperature" for an alert that fired, "-temperature" for one that resolved.
  std::string run_for(std::chrono::seconds length) {
    std::string changes;
    for (const Instant end = now + length; now < end; now += 1s) {
      for (const auto& change : tracker.update(capture, now))
        changes += (change.fired ? "+" : "-") + change.alert.id;
    }
    return changes;
  }

  Capture capture{.inventory = {.gpus = {Gpu{}}},
                  .snapshots = {{.time = Timestamp(), .gpus = {GpuSample{}}}}};
  AlertTracker tracker{AlertSettings{}};
  Instant now;
};

TEST_F(Alerts, AHealthyGpuAtFullLoadIsQuiet) {
  readings()["temperature_celsius"] = 84;
  readings()["temperature_limit_celsius"] = 87;
  readings()["power_watts"] = 712;
  readings()["power_limit_watts"] = 700;
  readings()["memory_used_bytes"] = 95;
  readings()["memory_total_bytes"] = 100;
  EXPECT_EQ(run_for(10min), "");
}

TEST_F(Alerts, FireOnceAfterTheHoldAndResolveOnce) {
  readings()["temperature_limit_celsius"] = 87;
  readings()["temperature_celsius"] = 88;
  EXPECT_EQ(run_for(10s), "");
  EXPECT_EQ(run_for(1min), "+temperature");
  readings()["temperature_celsius"] = 86;
  EXPECT_EQ(run_for(5s), "");
  readings()["temperature_celsius"] = Reason::failed;
  EXPECT_EQ(run_for(1min), "");
  EXPECT_EQ(tracker.active().size(), 1U);
  readings()["temperature_celsius"] = 60;
  EXPECT_EQ(run_for(1min), "-temperature");
}

TEST_F(Alerts, EachSensorIsHeldToItsOwnLimit) {
  readings()["temperature_celsius"] = 70;
  readings()["hotspot_temperature_celsius"] = 100;
  readings()["hotspot_temperature_limit_celsius"] = 110;
  EXPECT_EQ(run_for(1min), "");
  readings()["hotspot_temperature_celsius"] = 110;
  EXPECT_EQ(run_for(1min), "+temperature");
  EXPECT_EQ(tracker.active().at(0).summary, "GPU 0's hotspot is at 110 °C, and its limit is 110 °C.");
}

TEST_F(Alerts, AnApusFullCarveOutIsNormalAndACardsFullMemoryIsNot) {
  readings()["memory_used_bytes"] = readings()["memory_total_bytes"] = 512 * mebibyte;
  readings()["shared_memory_total_bytes"] = 15 * gibibyte;
  EXPECT_EQ(run_for(5min), "");
  readings()["power_limit_watts"] = 200;
  EXPECT_EQ(run_for(5min), "+memory");
}

TEST_F(Alerts, ResolveWhenTheGpuGoesToSleep) {
  readings()["temperature_celsius"] = 99;
  EXPECT_EQ(run_for(1min), "+temperature");
  capture.snapshots[0].gpus[0] = unavailable_sample(Reason::asleep, "");
  EXPECT_EQ(run_for(1min), "-temperature");
}

TEST_F(Alerts, OnlyAGpuInTroubleIsLost) {
  for (const Reason harmless : {Reason::asleep, Reason::unsupported}) {
    capture.snapshots[0].gpus[0] = unavailable_sample(harmless, "");
    EXPECT_EQ(run_for(5s), "");
  }
  capture.snapshots[0].gpus[0] = unavailable_sample(Reason::lost, "");
  EXPECT_EQ(run_for(1s), "+lost_gpu");
}

}  // namespace
}  // namespace gpuscope
