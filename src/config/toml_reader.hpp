// Reads a TOML file strictly: a key that nobody asked for, a wrong type or a value out of range is an error
// that names the line and the key. The one place that includes toml++.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.hpp"
#include "base/units.hpp"

namespace gpuscope {

// A handle on one table. An absent key leaves the variable as it is. Errors are kept for read_toml().
class TomlSection {
 public:
  struct State;
  explicit TomlSection(State& state) : state_(&state) {}

  TomlSection section(std::string_view key);
  // The tables of [[key]].
  std::vector<TomlSection> sections(std::string_view key);

  // For a table whose keys are the user's to choose.
  std::vector<std::string> keys() const;

  void read(std::string_view key, bool& value);
  void read(std::string_view key, std::optional<bool>& value);
  void read(std::string_view key, std::optional<int>& value, int lowest, int highest);
  void read(std::string_view key, std::string& value);
  void read(std::string_view key, std::optional<double>& value, double lowest, double highest);
  void read(std::string_view key, std::optional<Duration>& value, Duration lowest, Duration highest);
  void read(std::string_view key, std::vector<std::string>& values);
  void read(std::string_view key, std::vector<int>& values, int lowest, int highest);

  template <class T, class Bound>
  void read(std::string_view key, T& value, Bound lowest, auto highest)
    requires std::is_same_v<T, double> || std::is_same_v<T, Duration>
  {
    std::optional<T> given;
    read(key, given, lowest, highest);
    value = given.value_or(value);
  }

  // Records that the key's value is wrong: `complaint` follows the key's name.
  void reject(std::string_view key, const std::string& complaint);

 private:
  State* state_;
};

// The file may state `version`; a newer one than `version` is refused.
Result<> read_toml(std::string bytes, const std::string& origin, int version,
                   const std::function<void(TomlSection)>& read);

}  // namespace gpuscope
