// The table that `amd-smi` prints without arguments, and that of `amd-smi monitor`.
#include <algorithm>

#include "base/text.hpp"
#include "formats/import/amd/fields.hpp"
#include "formats/import/smi/rows.hpp"
#include "model/pci_address.hpp"

namespace gpuscope {
namespace smi {
namespace {

// Splits a row into its values, each with its unit: "305 W", "N/A", "0.3/  8.0 GB".
std::vector<std::string> values_with_units(std::string_view text) {
  std::vector<std::string> values;
  for (const std::string_view word : split_words(text)) {
    const bool is_unit = !is_digit(word.front()) && !word.starts_with("N/A");
    if (!values.empty() && (is_unit || values.back().ends_with('/'))) {
      values.back().append(" ").append(word);
    } else {
      values.emplace_back(word);
    }
  }
  return values;
}

bool is_monitor_header(std::string_view line) {
  const std::string_view text = trim(line);
  if (!text.starts_with("GPU ") && !text.starts_with("TIMESTAMP ")) return false;
  constexpr auto own_columns = std::to_array<std::string_view>(
      {"GPU_T", "GPU_TEMP", "GFX_CLK", "GFX_UTIL", "GFX%", "VRAM_USAGE", "VRAM_USED", "SINGLE_ECC"});
  const auto words = split_words(text);
  return std::ranges::find_first_of(words, own_columns) != words.end();
}

Result<Imported> read_monitor(Lines lines) {
  MachineLog log(Vendor::amd);
  std::vector<std::string_view> columns;
  for (const std::string_view& line : lines) {
    if (is_monitor_header(line)) columns = split_words(line);
    const auto gpu = static_cast<std::size_t>(std::ranges::find(columns, "GPU") - columns.begin());
    const auto values = values_with_units(line);
    const auto index = gpu < values.size() ? whole_number(values[gpu]) : std::nullopt;
    if (!index) continue;
    const bool lacks_unit = !columns.empty() && columns.back().starts_with("VRAM") &&
                            !values.back().ends_with('B') && !stated_reason(values.back());
    if (values.size() != columns.size() || lacks_unit) {
      if (&line == &lines.back()) log.mark_cut();
      continue;
    }
    AmdRun run;
    for (std::size_t at = 0; at < values.size(); ++at)
      run.set(*index, AmdLayout::columns, columns[at], values[at]);
    run.end(log);
  }
  return finish_amd(log, "amd-smi monitor");
}

bool recognises_amd_table(std::string_view line) {
  const std::string_view text = trim(line);
  return text.starts_with("| AMD-SMI ") || (text.starts_with("| BDF ") && contains(text, "GPU-Name"));
}

void read_amd_versions(std::string_view text, Software& software) {
  for (const auto& [label, version] :
       {std::pair(std::string_view("amdgpu version:"), &software.amdgpu_driver),
        std::pair(std::string_view("ROCm version:"), &software.rocm)}) {
    const std::size_t at = lowercase(text).find(lowercase(label));
    if (at != std::string_view::npos) set_version(*version, text.substr(at + label.size()));
  }
}

// | 0000:09:00.0    AMD Instinct MI325X | 0 %      49 °C   0          144/1000 W |
// |   0       0       3        SPX/NPS1 | 0 %        N/A           283/262128 MB |
void add_table_gpu(const Cells& upper, const Cells& lower, MachineLog& log) {
  const std::size_t address_end = upper[0].find(' ');
  const auto index = whole_number(lower[0].substr(0, lower[0].find(' ')));
  if (!index || address_end == std::string_view::npos || !parse_pci_address(upper[0].substr(0, address_end)))
    return;
  AmdRun run;
  run.set(*index, AmdLayout::columns, "bdf", upper[0].substr(0, address_end));
  run.set(*index, AmdLayout::columns, "market_name", upper[0].substr(address_end));
  const auto set_all = [&](std::string_view cell, std::initializer_list<std::string_view> names) {
    const auto values = values_with_units(cell);
    if (values.size() != names.size()) return;
    for (std::size_t at = 0; at < values.size(); ++at)
      run.set(*index, AmdLayout::columns, names.begin()[at], values[at]);
  };
  set_all(upper[1], {"mem", "hotspot", "uec", "power_usage"});
  set_all(lower[1], {"gfx", "fan", "vram_usage"});
  run.end(log);
}

Result<Imported> read_amd_table(Lines lines) {
  MachineLog log(Vendor::amd);
  Cells above;
  bool is_closed = false;
  for (const std::string_view line : lines) {
    const std::string_view text = trim(line);
    if (text.starts_with('+') || text.starts_with('|'))
      is_closed = text.starts_with("+-") && text.ends_with("-+");
    Cells cells = box_cells(text);
    if (cells.size() == 1) read_amd_versions(cells[0], log.inventory().software);
    if (cells.size() == 2 && above.size() == 2) add_table_gpu(above, cells, log);
    above = std::move(cells);
  }
  if (!is_closed) log.mark_cut();
  return finish_amd(log, "amd-smi");
}

}  // namespace
}  // namespace smi

extern const ImportFormat amd_smi_table_format{"amd-smi", smi::recognises_amd_table, smi::read_amd_table};
extern const ImportFormat amd_smi_monitor_format{"amd-smi monitor", smi::is_monitor_header,
                                                 smi::read_monitor};

}  // namespace gpuscope
