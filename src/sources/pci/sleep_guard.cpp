#include "sources/pci/sleep_guard.hpp"

#include "sources/pci/scan.hpp"

namespace gpuscope {
namespace {

using namespace std::chrono_literals;

constexpr auto idle_before_rest = 10s;
// Longer than the drivers' own delays before they suspend a GPU.
constexpr auto rest_length = 30s;
// A GPU that stayed awake through a rest probably drives a display.
constexpr auto wait_after_vain_rest = 15min;
// Laptops change the policy when they are unplugged.
constexpr auto policy_lifetime = 10s;

}  // namespace

SleepGuard::SleepGuard(const os::Sysroot& root, const std::string& pci_address)
    : root_(root), power_folder_(pci_file(pci_address, "power/")) {}

std::optional<GpuSample> SleepGuard::hands_off(Instant now) {
  if (!control_read_ || now - *control_read_ >= policy_lifetime) {
    may_sleep_ = root_.text(power_folder_ + "control") != "on";
    control_read_ = now;
  }
  if (!may_sleep_) return std::nullopt;
  const std::string status = root_.text(power_folder_ + "runtime_status");
  if (status == "suspended" || status == "suspending") {
    idle_since_.reset();
    rest_until_ = next_rest_ = now;
    return unavailable_sample(Reason::asleep, "It is asleep to save power, and reading it would wake it.");
  }
  if (now >= rest_until_) return std::nullopt;
  return unavailable_sample(Reason::asleep, "It is idle, and is left unread for 30 s so that it can sleep.");
}

void SleepGuard::observe(bool idle, Instant now) {
  if (!idle || !may_sleep_) {
    idle_since_.reset();
    return;
  }
  if (!idle_since_) idle_since_ = now;
  if (now - *idle_since_ < idle_before_rest || now < next_rest_) return;
  if (has_slept_before()) rest_until_ = now + rest_length;
  next_rest_ = now + wait_after_vain_rest;
}

bool SleepGuard::has_slept_before() const {
  return root_.number(power_folder_ + "runtime_suspended_time").value() > 0;
}

}  // namespace gpuscope
