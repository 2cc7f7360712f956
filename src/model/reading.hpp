// A reading is a value or the reason that there is none. A missing value is never 0.
#pragma once

#include <array>
#include <cmath>
#include <optional>
#include <string_view>

namespace gpuscope {

enum class Reason : unsigned char { unsupported, denied, lost, asleep, stale, failed };

inline constexpr auto reason_names =
    std::to_array<std::string_view>({"unsupported", "denied", "lost", "asleep", "stale", "failed"});

constexpr std::string_view name_of(Reason reason) {
  return reason_names.at(static_cast<std::size_t>(reason));
}

// A GPU that sleeps, or that never had the reading to give, is not in trouble.
constexpr bool is_trouble(Reason reason) {
  return reason != Reason::unsupported && reason != Reason::asleep;
}

class Reading {
 public:
  constexpr Reading(Reason reason = Reason::unsupported) : reason_(reason) {}
  Reading(double value) : value_(value), known_(std::isfinite(value)), reason_(Reason::failed) {}

  explicit operator bool() const { return known_; }
  // Only where there is a value.
  double operator*() const { return value_; }
  // Only where there is no value.
  Reason reason() const { return reason_; }

  std::optional<double> value() const { return known_ ? std::optional(value_) : std::nullopt; }
  bool is(Reason reason) const { return !known_ && reason_ == reason; }
  Reading times(double factor) const { return known_ ? Reading(value_ * factor) : *this; }
  // Dividing keeps decimal fractions exact where multiplying by the inverse would not.
  Reading over(double divisor) const { return known_ ? Reading(value_ / divisor) : *this; }
  // This value, else the other's; if neither has one, the more telling reason.
  Reading otherwise(Reading other) const {
    return known_ || (!other && !is(Reason::unsupported)) ? *this : other;
  }

  bool operator==(const Reading& other) const {
    return known_ == other.known_ && (known_ ? value_ == other.value_ : reason_ == other.reason_);
  }

 private:
  double value_ = 0;
  bool known_ = false;
  Reason reason_;
};

}  // namespace gpuscope
