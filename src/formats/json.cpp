#include "formats/json.hpp"

#include <cmath>

namespace gpuscope {
namespace {

// An unknown name, as a later release might write, reads as `fallback`.
template <class Enum, std::size_t count>
Enum enum_named(const Json& json, const std::array<std::string_view, count>& names, Enum fallback) {
  const auto found = std::ranges::find(names, json.get_ref<const std::string&>());
  return found == names.end() ? fallback : static_cast<Enum>(found - names.begin());
}

}  // namespace

std::string dump_json(const Json& value, int indent) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

Json json_object(std::size_t room) {
  Json object = Json::object();
  object.get_ref<Json::object_t&>().reserve(room);
  return object;
}

Json to_json_value(const std::string& text) {
  return text.empty() ? Json() : Json(text);
}

// Whole numbers are written without ".0", so that scripts can use byte counts as integers.
Json to_json_value(double number) {
  constexpr double exact_limit = 0x1p53;
  if (!std::isfinite(number)) return {};
  const bool whole = std::abs(number) <= exact_limit && number == std::trunc(number);
  return whole ? Json(static_cast<std::int64_t>(number)) : Json(number);
}

Json to_json_value(int number) {
  return number;
}

Json to_json_value(bool flag) {
  return flag;
}

Json to_json_value(Reading reading) {
  return to_json_value(reading.value());
}

Json to_json_value(Reason reason) {
  return name_of(reason);
}

Json to_json_value(Vendor vendor) {
  return name_of(vendor);
}

void read_json_value(const Json& json, std::string& text) {
  text = json.is_null() ? "" : json.get<std::string>();
}

void read_json_value(const Json& json, double& number) {
  json.get_to(number);
}

void read_json_value(const Json& json, int& number) {
  number = static_cast<int>(std::clamp(json.get<double>(), -0x1p31, 0x1p31 - 1));
}

void read_json_value(const Json& json, bool& flag) {
  json.get_to(flag);
}

// A string is the reason for no value.
void read_json_value(const Json& json, Reading& reading) {
  if (json.is_string()) {
    reading = enum_named(json, reason_names, Reason::failed);
  } else {
    reading = json.is_null() ? Reading() : Reading(json.get<double>());
  }
}

void read_json_value(const Json& json, Reason& reason) {
  reason = enum_named(json, reason_names, Reason::failed);
}

void read_json_value(const Json& json, Vendor& vendor) {
  vendor = enum_named(json, vendor_names, Vendor::other);
}

}  // namespace gpuscope
