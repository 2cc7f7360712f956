// `rocm-smi --json` and amd-smi's commands with --json.
#include "formats/json.hpp"
#include "base/text.hpp"
#include "formats/import/amd/fields.hpp"

namespace gpuscope {
namespace smi {
namespace {

constexpr auto amd_smi_keys = std::to_array<std::string_view>(
    {"\"gpu_data\"", "\"gfx_activity\"", "\"market_name\"", "\"socket_power\"", "\"total_vram\"",
     "\"hotspot\"", "\"hotspot_temperature\"", "\"total_correctable_count\"", "\"kfd_id\"",
     "\"max_pcie_width\"", "\"replay_count\""});

bool is_json_line(std::string_view line) {
  const std::string_view text = trim(line);
  return !text.empty() && contains("\"{[", text.substr(0, 1));
}

bool recognises_rocm_json(std::string_view line) {
  if (!is_json_line(line)) return false;
  const std::size_t key = line.find("\"card");
  const std::size_t end = key == std::string_view::npos ? key : line.find("\":", key + 1);
  return end != std::string_view::npos && whole_number(line.substr(key + 5, end - key - 5));
}

bool recognises_amd_json(std::string_view line) {
  return is_json_line(line) &&
         std::ranges::any_of(amd_smi_keys, [&](auto key) { return contains(line, key); });
}

Json parse_document(Lines lines) {
  std::string text;
  for (const std::string_view line : lines) text.append(line).push_back('\n');
  return Json::parse(text, nullptr, false);
}

// amd-smi writes a quantity as {"value": 42, "unit": "W"}.
std::optional<std::string> text_of(const Json& value) {
  if (value.is_string()) return value.get<std::string>();
  if (value.is_number()) return value.dump();
  if (!value.is_object() || !value.contains("value") || !value.at("value").is_primitive())
    return std::nullopt;
  const auto number = text_of(value.at("value"));
  const auto unit = value.find("unit");
  if (!number || unit == value.end() || !unit->is_string()) return std::nullopt;
  return *number + " " + unit->get<std::string>();
}

Result<Imported> read_rocm_json(Lines lines) {
  const Json document = parse_document(lines);
  if (!document.is_object()) return bad_input("it is not a valid JSON object");
  MachineLog log(Vendor::amd);
  AmdRun run;
  for (const auto& [owner, labels] : document.items()) {
    if (!labels.is_object()) continue;
    const auto index = owner.starts_with("card") ? whole_number(owner.substr(4)) : std::nullopt;
    for (const auto& [label, value] : labels.items()) {
      const std::string text = text_of(value).value_or("");
      // "sclk clock level:" is a bare level, and "sclk clock level" has the clock.
      if (index && !label.ends_with("level:")) run.set(*index, AmdLayout::labels, label, text);
      if (label == "Driver version") set_version(log.inventory().software.amdgpu_driver, text);
    }
  }
  run.end(log);
  return finish_amd(log, "rocm-smi");
}

void add_members(const Json& object, int index, std::vector<std::string>& path, AmdRun& run) {
  constexpr std::size_t deepest = 4;
  for (const auto& [key, value] : object.items()) {
    path.push_back(name_key(key));
    if (const auto text = text_of(value)) {
      // `amd-smi monitor` and `list` have no sections.
      path.size() == 1 ? run.set(index, AmdLayout::columns, key, *text)
                       : run.set(index, amd_vocabulary(AmdLayout::tree).find_path(path), *text);
    } else if (value.is_object() && path.size() < deepest) {
      add_members(value, index, path, run);
    }
    path.pop_back();
  }
}

void add_gpu_object(const Json& gpu, MachineLog& log) {
  if (!gpu.is_object() || !gpu.contains("gpu")) return;
  const auto index = whole_number(text_of(gpu.at("gpu")).value_or(""));
  if (!index) return;
  AmdRun run;
  std::vector<std::string> path;
  add_members(gpu, *index, path, run);
  run.end(log);
  if (!gpu.contains("driver") || !gpu.at("driver").contains("version")) return;
  set_version(log.inventory().software.amdgpu_driver, text_of(gpu.at("driver").at("version")).value_or(""));
}

Result<Imported> read_amd_json(Lines lines) {
  const Json document = parse_document(lines);
  if (document.is_discarded()) return bad_input("it is not valid JSON");
  MachineLog log(Vendor::amd);
  const Json& gpus = document.contains("gpu_data") ? document.at("gpu_data") : document;
  if (gpus.is_array()) {
    for (const Json& gpu : gpus) add_gpu_object(gpu, log);
  } else {
    add_gpu_object(gpus, log);
  }
  return finish_amd(log, "amd-smi");
}

}  // namespace
}  // namespace smi

extern const ImportFormat rocm_smi_json_format{"rocm-smi --json", smi::recognises_rocm_json,
                                               smi::read_rocm_json};
extern const ImportFormat amd_smi_json_format{"amd-smi --json", smi::recognises_amd_json, smi::read_amd_json};

}  // namespace gpuscope
