#include "sources/pci/sleep_guard.hpp"

#include <gmock/gmock.h>

#include "support/scratch.hpp"

namespace gpuscope::test {
namespace {

// For how many of 100 seconds a GPU that stays awake is left unread.
int seconds_unread(const std::string& suspended_ms, bool idle) {
  const Scratch machine;
  const std::string device = machine.add_pci_device({"0000:01:00.0", "10DE:2684", "nvidia"});
  machine.write(device + "power/control", "auto\n");
  machine.write(device + "power/runtime_status", "active\n");
  machine.write(device + "power/runtime_suspended_time", suspended_ms);
  SleepGuard guard(machine.root(), "0000:01:00.0");
  int unread = 0;
  for (int second = 1; second <= 100; ++second) {
    const Instant now(std::chrono::seconds{second});
    guard.hands_off(now) ? void(++unread) : guard.observe(idle, now);
  }
  return unread;
}

TEST(SleepGuard, AnIdleGpuThatHasSleptBeforeGetsOneChanceToSleepAgain) {
  EXPECT_EQ(seconds_unread("5000", true), 29);
  EXPECT_EQ(seconds_unread("5000", false), 0);
  EXPECT_EQ(seconds_unread("0", true), 0);
}

}  // namespace
}  // namespace gpuscope::test
