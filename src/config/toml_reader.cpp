#include "config/toml_reader.hpp"

#include <algorithm>
#include <list>

#include <fmt/core.h>
#define TOML_ENABLE_FORMATTERS 0
#include <toml++/toml.h>

#include "base/encoding.hpp"
#include "base/text.hpp"

namespace gpuscope {

struct TomlSection::State {
  const toml::table* table;  // null for a section that the file lacks
  std::string prefix;        // "alerts.power."
  std::optional<std::string>* first_error;
  std::vector<std::string> asked;
  std::list<State> children;

  const toml::node* find(std::string_view key) {
    asked.emplace_back(key);
    return table == nullptr ? nullptr : table->get(key);
  }

  void fail(const toml::node* at, const std::string& message) const {
    if (*first_error) return;
    *first_error =
        at == nullptr ? ": " + message : fmt::format(", line {}: {}", at->source().begin.line, message);
  }

  TomlSection child(const toml::table* inner, std::string_view key) {
    return TomlSection(children.emplace_back(State{inner, fmt::format("{}{}.", prefix, key), first_error}));
  }

  void refuse_unknown_keys() const {
    if (table == nullptr) return;
    for (const auto& [key, node] : *table) {
      if (std::ranges::count(asked, key.str()) > 0) continue;
      const std::string hint = suggestion(key.str(), asked);
      fail(&node, fmt::format("unknown key '{}{}'.{}", prefix, key.str(),
                              hint.empty() ? " The keys here are " + join(asked, ", ") + "." : hint));
    }
    for (const State& inner : children) inner.refuse_unknown_keys();
  }
};

void TomlSection::reject(std::string_view key, const std::string& complaint) {
  const toml::node* node = state_->table == nullptr ? nullptr : state_->table->get(key);
  state_->fail(node == nullptr ? state_->table : node,
               fmt::format("'{}{}' {}", state_->prefix, key, complaint));
}

TomlSection TomlSection::section(std::string_view key) {
  const toml::node* node = state_->find(key);
  if (node != nullptr && !node->is_table())
    reject(key, fmt::format("must be a section: [{}{}]", state_->prefix, key));
  return state_->child(node == nullptr ? nullptr : node->as_table(), key);
}

std::vector<TomlSection> TomlSection::sections(std::string_view key) {
  std::vector<TomlSection> found;
  const toml::node* node = state_->find(key);
  if (node != nullptr && node->is_array_of_tables()) {
    for (const toml::node& item : *node->as_array()) found.push_back(state_->child(item.as_table(), key));
  } else if (node != nullptr) {
    reject(key, fmt::format("must be written [[{}{}]]", state_->prefix, key));
  }
  return found;
}

void TomlSection::read(std::string_view key, bool& value) {
  const toml::node* node = state_->find(key);
  if (node == nullptr) return;
  if (!node->is_boolean()) reject(key, "must be true or false");
  value = node->value_or(value);
}

std::vector<std::string> TomlSection::keys() const {
  std::vector<std::string> names;
  if (state_->table == nullptr) return names;
  for (const auto& [key, node] : *state_->table) names.emplace_back(key.str());
  return names;
}

void TomlSection::read(std::string_view key, std::optional<bool>& value) {
  const bool is_given = state_->table != nullptr && state_->table->contains(key);
  bool given = false;
  read(key, given);
  if (is_given) value = given;
}

void TomlSection::read(std::string_view key, std::optional<int>& value, int lowest, int highest) {
  const toml::node* node = state_->find(key);
  if (node == nullptr) return;
  value = node->is_number() ? node->value<int>() : std::nullopt;
  if (value >= lowest && value <= highest) return;
  reject(key, fmt::format("must be a whole number from {} to {}", lowest, highest));
  value.reset();
}

void TomlSection::read(std::string_view key, std::string& value) {
  const toml::node* node = state_->find(key);
  if (node == nullptr) return;
  if (!node->is_string()) reject(key, "must be text in quotes");
  value = node->value_or(value);
}

void TomlSection::read(std::string_view key, std::optional<double>& value, double lowest, double highest) {
  const toml::node* node = state_->find(key);
  if (node == nullptr) return;
  value = node->value<double>();
  if (value >= lowest && value <= highest) return;
  reject(key, fmt::format("must be a number from {} to {}", format_number(lowest), format_number(highest)));
  value.reset();
}

void TomlSection::read(std::string_view key, std::optional<Duration>& value, Duration lowest,
                       Duration highest) {
  const toml::node* node = state_->find(key);
  if (node == nullptr) return;
  const auto parsed = parse_duration(node->value_or(std::string()));
  if (parsed && *parsed >= lowest && *parsed <= highest) {
    value = *parsed;
    return;
  }
  reject(key, fmt::format(R"(must be a duration in quotes, from "{}" to "{}")", format_duration(lowest),
                          format_duration(highest)));
}

void TomlSection::read(std::string_view key, std::vector<std::string>& values) {
  const toml::node* node = state_->find(key);
  if (node == nullptr) return;
  const auto is_text = [](const toml::node& item) { return item.is_string(); };
  if (!node->is_array() || !std::all_of(node->as_array()->begin(), node->as_array()->end(), is_text)) {
    return reject(key, R"(must be a list of texts, like ["a", "b"])");
  }
  values.clear();
  for (const toml::node& item : *node->as_array()) values.push_back(item.as_string()->get());
}

void TomlSection::read(std::string_view key, std::vector<int>& values, int lowest, int highest) {
  const toml::node* node = state_->find(key);
  if (node == nullptr) return;
  const auto in_range = [&](const toml::node& item) {
    return item.is_integer() && item.as_integer()->get() >= lowest && item.as_integer()->get() <= highest;
  };
  if (!node->is_array() || !std::all_of(node->as_array()->begin(), node->as_array()->end(), in_range)) {
    return reject(key, fmt::format("must be a list of whole numbers from {} to {}", lowest, highest));
  }
  values.clear();
  for (const toml::node& item : *node->as_array())
    values.push_back(static_cast<int>(item.as_integer()->get()));
}

Result<> read_toml(std::string bytes, const std::string& origin, int version,
                   const std::function<void(TomlSection)>& read) {
  std::string text = decode_text(std::move(bytes));
  // toml++ recurses once for each part of a dotted key, with no limit of its own.
  constexpr long most_dots_in_a_line = 256;
  if (!contains(text, "\n")) std::ranges::replace(text, '\r', '\n');
  for (const std::string_view line : split_lines(text)) {
    if (std::ranges::count(line, '.') <= most_dots_in_a_line) continue;
    return bad_input(
        fmt::format("{} has a line with more than {} dots: break it up", origin, most_dots_in_a_line));
  }
  toml::table table;
  try {
    table = toml::parse(text);
  } catch (const toml::parse_error& error) {
    return bad_input(fmt::format("{}, line {}: not valid TOML: {}", origin, error.source().begin.line,
                                 error.description()));
  }
  std::optional<std::string> error;
  TomlSection::State state{&table, "", &error};
  TomlSection top(state);
  double stated = version;
  top.read("version", stated, 1, 1e6);
  if (stated > version)
    top.reject("version", fmt::format("is newer than this gpuscope, which reads version {}", version));
  read(top);
  state.refuse_unknown_keys();
  if (error) return bad_input(origin + *error);
  return {};
}

}  // namespace gpuscope
