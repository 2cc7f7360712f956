// rocm-smi's text: its concise table, the lines of its --show options, and its RAS counts.
#include <algorithm>

#include "base/text.hpp"
#include "formats/import/amd/fields.hpp"

namespace gpuscope {
namespace smi {
namespace {

// "GPU[0]  : Temperature (Sensor edge) (C): 45.0"
std::optional<int> labelled_gpu(std::string_view text) {
  if (!text.starts_with("GPU[") || !contains(text, ":")) return std::nullopt;
  return whole_number(text.substr(4, text.find(']') - 4));
}

bool is_rocm_banner(std::string_view text) {
  return text.starts_with('=') && contains(text, "ROCm System Management Interface");
}

bool is_concise_header(std::string_view text) {
  return text.ends_with("GPU%") && contains(text, "PwrCap") && contains(text, "VRAM%");
}

bool recognises_rocm_text(std::string_view line) {
  const std::string_view text = trim(line);
  return is_rocm_banner(text) || is_concise_header(text) || labelled_gpu(text);
}

// The first columns differ between versions. The last are SCLK, MCLK, Fan, Perf, PwrCap, VRAM% and GPU%.
void add_concise_row(std::span<const std::string_view> words, bool is_junction, AmdRun& run) {
  const auto index = words.size() >= 10 ? whole_number(words[0]) : std::nullopt;
  if (!index) return;
  const auto set = [&](std::string_view name, std::string_view text) {
    run.set(*index, AmdLayout::columns, name, text);
  };
  if (words[2].starts_with("0x") && words[2].ends_with(','))
    set("device_id", words[2].substr(0, words[2].size() - 1));
  const auto temperature = std::ranges::find_if(
      words, [](auto word) { return plain(word) && (word.ends_with('C') || word.ends_with('c')); });
  if (words.end() - temperature >= 2) {
    set(is_junction ? "hotspot" : "edge", temperature[0]);
    set("power", temperature[1]);
  }
  const auto last = words.last(7);
  if (!last[4].ends_with('W') && !stated_reason(last[4])) return;
  if (last[0].ends_with("hz")) set("gfx_clk", last[0]);
  if (last[1].ends_with("hz")) set("mem_clk", last[1]);
  if (last[2].ends_with('%')) set("fan", last[2]);
  set("pwr_cap", last[4]);
  if (last[6].ends_with('%')) set("gfx", last[6]);
}

// --showrasinfo has a table for each GPU, with rows such as "UMC  ENABLED  2  0".
struct RasCounts {
  std::optional<int> gpu;
  std::int64_t corrected = 0;
  std::int64_t uncorrected = 0;

  bool add(std::span<const std::string_view> words, AmdRun& run) {
    if (!gpu || words.size() != 4 || words[1] != "ENABLED" || !whole_number(words[2]) ||
        !whole_number(words[3]))
      return false;
    run.set(*gpu, AmdLayout::columns, "single_ecc", std::to_string(corrected += *whole_number(words[2])));
    run.set(*gpu, AmdLayout::columns, "double_ecc", std::to_string(uncorrected += *whole_number(words[3])));
    return true;
  }
};

Result<Imported> read_rocm_text(Lines lines) {
  MachineLog log(Vendor::amd);
  AmdRun run;
  RasCounts ras;
  bool is_open = false;
  bool is_concise = false;
  bool is_junction = false;
  for (const std::string_view& line : lines) {
    const std::string_view text = trim(line);
    if (is_rocm_banner(text)) run.end(log);
    is_open = is_rocm_banner(text) || (is_open && !contains(text, "End of ROCm SMI Log"));
    // A rule without a title lies between the concise table's header and its rows.
    is_concise = is_concise_header(text) || (is_concise && !(text.starts_with('=') && contains(text, " ")));
    if (is_concise && contains(text, "(")) is_junction |= contains(text, "Junction");
    if (is_open && &line == &lines.back() && !ends_whole(text.substr(text.rfind(' ') + 1))) break;
    if (const auto index = labelled_gpu(text)) {
      const auto pair = split_pair(text.substr(text.find(':') + 1), ':');
      if (pair) run.set(*index, AmdLayout::labels, pair->key, pair->value);
      ras = {.gpu = contains(text, "RAS INFO") ? index : std::nullopt};
    } else if (const auto pair = split_pair(text, ':'); pair && pair->key == "Driver version") {
      set_version(log.inventory().software.amdgpu_driver, pair->value);
    } else if (const auto words = split_words(text); !ras.add(words, run) && is_concise) {
      add_concise_row(words, is_junction, run);
    }
  }
  run.end(log);
  if (is_open) log.mark_cut();
  return finish_amd(log, "rocm-smi");
}

}  // namespace
}  // namespace smi

extern const ImportFormat rocm_smi_text_format{"rocm-smi", smi::recognises_rocm_text, smi::read_rocm_text};

}  // namespace gpuscope
