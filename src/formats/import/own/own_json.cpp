// gpuscope's own documents: `status` and `profile`, and any report that holds its capture.
#include <fmt/core.h>

#include "base/text.hpp"
#include "formats/capture_json.hpp"
#include "formats/import/format.hpp"
#include "formats/json_keys.hpp"
#include "model/merge.hpp"

namespace gpuscope {
namespace {

// The key comes first in what we write; a tool that sorts keys moves it.
bool recognises_own_json(std::string_view line) {
  line = trim(line);
  if (line.starts_with('{')) return contains(line, "\"schema\"") && contains(line, "\"simulated\"");
  return line.starts_with("\"schema\":") || line.starts_with("\"simulated\":");
}

template <class T>
void read_if_there(const Json& object, const char* key, T& value) {
  if (object.contains(key)) read_json_value(object[key], value);
}

void read_metrics_of(const Json& object, Readings& readings) {
  for (const char* key : {"missing", "metrics", "link"}) {
    if (object.contains(key)) read_readings_json(object[key], readings);
  }
}

Result<Capture> read_machine_document(const Json& document) {
  Capture capture{.snapshots = {Snapshot{.time = timestamp_from_json(document.value("time_ms", Json()))}}};
  Inventory& inventory = capture.inventory;
  Snapshot& snapshot = capture.snapshots.front();
  read_if_there(document, "notes", inventory.notes);
  read_if_there(document, "hostname", inventory.system.hostname);
  read_if_there(document, "system", inventory.system);
  read_if_there(document, "software", inventory.software);
  read_if_there(document, "hidden_gpus", inventory.hidden_gpus);
  if (document.contains("host")) read_metrics_of(document["host"], snapshot.host);
  if (!document.contains("gpus")) return capture;
  if (auto fits = check_sample_count(1, document["gpus"].size()); !fits) return fits.error();
  read_json_value(document["gpus"], inventory.gpus);
  for (const Json& gpu : document["gpus"]) {
    GpuSample& sample = snapshot.gpus.emplace_back();
    read_json_value(gpu, sample);
    if (sample.unavailable) sample.readings = Readings(*sample.unavailable);
    read_metrics_of(gpu, sample.readings);
    read_if_there(gpu, "memory_total_bytes", sample.readings["memory_total_bytes"]);
  }
  return capture;
}

Result<Imported> read_own_json(Lines lines) try {
  std::string text;
  for (const std::string_view line : lines) text.append(line) += '\n';
  // Only a whole document has had its nesting checked.
  if (!text.starts_with('{')) return bad_input("the start of the document is missing");
  const Json document = Json::parse(text);
  if (document.value("schema", 0.0) != 1)
    return bad_input("its \"schema\" is not 1, which this release reads");
  const std::string kind = document.value("kind", "");
  const bool has_capture = document.contains("capture");
  if (!has_capture && kind != "status" && kind != "profile") {
    return bad_input(fmt::format("this '{}' document holds no readings of a machine", kind));
  }
  auto capture = has_capture ? read_capture_json(document["capture"]) : read_machine_document(document);
  if (!capture) return capture.error();
  capture->simulated = capture->simulated || document.value("simulated", false);
  return Imported{.capture = std::move(*capture), .is_saved_capture = has_capture};
} catch (const Json::exception& error) {
  return bad_input(fmt::format("the document is damaged: {}", error.what()));
}

}  // namespace

extern const ImportFormat own_json_format{"gpuscope's JSON", recognises_own_json, read_own_json};

}  // namespace gpuscope
