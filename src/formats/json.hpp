// The model's structs as JSON. Each lists its keys once, for writing and for reading.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include <nlohmann/json.hpp>

#include "model/inventory.hpp"
#include "model/snapshot.hpp"

namespace gpuscope {

using Json = nlohmann::ordered_json;

// Bytes that are not UTF-8 are replaced. An indent of -1 gives one line.
std::string dump_json(const Json& value, int indent = -1);

// Unknown text, a missing reading and an unset optional are null.
Json to_json_value(const std::string& text);
Json to_json_value(double number);
Json to_json_value(int number);
Json to_json_value(bool flag);
Json to_json_value(Reading reading);
Json to_json_value(Reason reason);
Json to_json_value(Vendor vendor);

// These throw Json::exception for a value of the wrong type.
void read_json_value(const Json& json, std::string& text);
void read_json_value(const Json& json, double& number);
void read_json_value(const Json& json, int& number);
void read_json_value(const Json& json, bool& flag);
void read_json_value(const Json& json, Reading& reading);
void read_json_value(const Json& json, Reason& reason);
void read_json_value(const Json& json, Vendor& vendor);

template <class Struct, class Member>
struct JsonKey {
  const char* name;
  Member Struct::* member;
};

// Specialised for each struct, as a tuple of JsonKey.
template <class Struct>
inline constexpr auto json_keys = nullptr;

template <class Struct>
concept HasJsonKeys = !std::is_null_pointer_v<decltype(json_keys<Struct>)>;

template <HasJsonKeys Struct>
Json to_json_value(const Struct& value);
template <HasJsonKeys Struct>
void read_json_value(const Json& json, Struct& value);

template <class T>
Json to_json_value(const std::optional<T>& value) {
  return value ? to_json_value(*value) : Json();
}

template <class T>
void read_json_value(const Json& json, std::optional<T>& value) {
  json.is_null() ? value.reset() : read_json_value(json, value.emplace());
}

template <class T>
Json to_json_value(const std::vector<T>& items) {
  Json array = Json::array();
  for (const T& item : items) array.push_back(to_json_value(item));
  return array;
}

template <class T>
void read_json_value(const Json& json, std::vector<T>& items) {
  items.clear();
  for (const Json& item : json.get_ref<const Json::array_t&>()) read_json_value(item, items.emplace_back());
}

// Appends without the search for an equal key that operator[] makes.
inline void add_key(Json& object, std::string_view key, Json value) {
  object.get_ref<Json::object_t&>().emplace_back(key, std::move(value));
}

// An object with room for its keys. Growing one copies all that it holds.
Json json_object(std::size_t room);

template <HasJsonKeys Struct>
Json to_json_value(const Struct& value) {
  constexpr std::size_t room_for_callers = 8;
  Json object = json_object(std::tuple_size_v<decltype(json_keys<Struct>)> + room_for_callers);
  std::apply([&](const auto&... key) { (add_key(object, key.name, to_json_value(value.*key.member)), ...); },
             json_keys<Struct>);
  return object;
}

// Keys that are absent leave their members as they are.
template <HasJsonKeys Struct>
void read_json_value(const Json& json, Struct& value) {
  const auto read_key = [&](const auto& key) {
    if (const auto found = json.find(key.name); found != json.end())
      read_json_value(*found, value.*key.member);
  };
  std::apply([&](const auto&... key) { (read_key(key), ...); }, json_keys<Struct>);
}

// A key has its member's name.
#define GPUSCOPE_KEY(Struct, member)          \
  JsonKey<Struct, decltype(Struct::member)> { \
    #member, &Struct::member                  \
  }

}  // namespace gpuscope
