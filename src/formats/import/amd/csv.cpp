// `rocm-smi --csv` and amd-smi's commands with --csv.
#include <algorithm>

#include "base/text.hpp"
#include "formats/import/amd/fields.hpp"
#include "formats/import/smi/rows.hpp"

namespace gpuscope {
namespace smi {
namespace {

struct AmdColumns {
  char separator = ',';
  std::size_t gpu = 0;
  std::vector<FieldRows> fields;
};

// amd-smi drops the sections' names, which leaves two names with two meanings each.
std::string_view unambiguous_name(const Cells& header, std::size_t at) {
  if (header[at] == "mem" && at > 0 && header[at - 1] == "hotspot") return "memory_temperature";
  const bool is_limit = header[at] == "socket_power" && at > 0 &&
                        (header[at - 1] == "max_power" || header[at - 1] == "min_power");
  return is_limit ? "socket_power_limit" : header[at];
}

std::optional<AmdColumns> amd_columns(std::string_view line) {
  const std::string_view first = first_column_name(line);
  if (first != "device" && first != "gpu" && first != "timestamp") return std::nullopt;
  AmdColumns columns{.separator = separator_of(line)};
  const Cells header = split_cells(line, columns.separator);
  const bool is_rocm = first == "device";
  columns.gpu =
      static_cast<std::size_t>(std::ranges::find(header, is_rocm ? "device" : "gpu") - header.begin());
  bool is_distinct = false;
  for (std::size_t at = 0; at < header.size(); ++at) {
    const std::string_view name = unambiguous_name(header, at);
    columns.fields.push_back(amd_vocabulary(is_rocm ? AmdLayout::labels : AmdLayout::columns).find(name));
    // Other tools' tables have "power" and "uuid" too.
    const bool is_own_name =
        is_rocm || name == "hotspot" ||
        (contains(name, "_") && !name.ends_with("_util") && !name.ends_with("_temp") && name != "gpu_uuid");
    is_distinct |= is_own_name && !columns.fields.back().empty();
  }
  return is_distinct && columns.gpu < header.size() ? std::optional(columns) : std::nullopt;
}

bool recognises_amd_csv(std::string_view line) {
  return amd_columns(line).has_value();
}

Result<Imported> read_amd_csv(Lines lines) {
  MachineLog log(Vendor::amd);
  AmdColumns columns;
  for (const std::string_view& line : lines) {
    if (auto header = amd_columns(line)) {
      columns = std::move(*header);
      continue;
    }
    Cells cells = split_cells(line, columns.separator);
    if (cells.size() <= columns.gpu) continue;
    const std::string_view gpu = cells[columns.gpu];
    const auto index = whole_number(gpu.substr(gpu.starts_with("card") ? 4 : 0));
    if (!index) continue;
    if (cells.size() < columns.fields.size()) {
      if (&line != &lines.back()) continue;
      log.mark_cut();
      cells.pop_back();
    }
    AmdRun run;
    for (std::size_t at = 0; at < std::min(cells.size(), columns.fields.size()); ++at) {
      run.set(*index, columns.fields[at], cells[at]);
    }
    run.end(log);
  }
  return finish_amd(log, "The AMD tool");
}

}  // namespace
}  // namespace smi

extern const ImportFormat amd_csv_format{"rocm-smi or amd-smi --csv", smi::recognises_amd_csv,
                                         smi::read_amd_csv};

}  // namespace gpuscope
