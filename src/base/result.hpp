// A value, or the error that a user will read.
#pragma once

#include <string>
#include <utility>
#include <variant>

namespace gpuscope {

struct Error {
  enum class Kind { bad_input, not_found, denied, failed };

  Kind kind = Kind::failed;
  std::string message;
};

inline Error bad_input(std::string message) {
  return {Error::Kind::bad_input, std::move(message)};
}

inline Error failure(std::string message) {
  return {Error::Kind::failed, std::move(message)};
}

// Result<> carries no value: `return {};` is its success.
template <class T = std::monostate>
class [[nodiscard]] Result {
 public:
  Result() = default;
  Result(T value) : state_(std::move(value)) {}
  Result(Error error) : state_(std::move(error)) {}

  explicit operator bool() const { return state_.index() == 0; }
  T& operator*() { return std::get<0>(state_); }
  const T& operator*() const { return std::get<0>(state_); }
  T* operator->() { return &**this; }
  const T* operator->() const { return &**this; }
  T value_or(T fallback) const { return *this ? **this : std::move(fallback); }
  const Error& error() const { return std::get<1>(state_); }

 private:
  std::variant<T, Error> state_;
};

}  // namespace gpuscope
