// The indented listings of `amd-smi static`, `metric` and `list`.
#include <utility>

#include "base/text.hpp"
#include "formats/import/amd/fields.hpp"
#include "formats/import/smi/outline.hpp"

namespace gpuscope {
namespace smi {
namespace {

bool is_amd_heading(std::string_view line) {
  const std::string_view text = trim(line);
  return text.starts_with("GPU: ") && whole_number(text.substr(5));
}

Result<Imported> read_amd_listing(Lines lines) {
  MachineLog log(Vendor::amd);
  AmdRun run;
  Outline outline;
  std::optional<int> index;
  std::size_t values = 0;
  std::size_t values_above = 0;
  for (const std::string_view& line : lines) {
    const auto pair = split_pair(line, ':');
    if (!pair) continue;
    // CPUs and network adapters have listings of the same shape.
    if (is_amd_heading(line) || pair->key == "CPU" || pair->key == "CORE" || pair->key == "NIC") {
      run.end(log);
      outline = {};
      const auto previous =
          std::exchange(index, pair->key == "GPU" ? whole_number(pair->value) : std::nullopt);
      values_above = previous && previous < index ? values : 0;
      values = 0;
      continue;
    }
    const auto path = outline.path_to(line, pair->key, pair->value.empty());
    if (!index || pair->value.empty()) continue;
    ++values;
    // The listing has no last line to show that it is whole, but the GPU above shows how long it is.
    const bool is_whole_count = pair->key.ends_with("COUNT") && values >= values_above;
    if (&line == &lines.back() && !ends_whole(pair->value) && !is_whole_count) break;
    run.set(*index, amd_vocabulary(AmdLayout::tree).find_path(path), pair->value);
    if (path.size() == 2 && path[0] == "driver" && path[1].ends_with("version")) {
      set_version(log.inventory().software.amdgpu_driver, pair->value);
    }
  }
  run.end(log);
  if (index && values < values_above) log.mark_cut();
  return finish_amd(log, "amd-smi");
}

}  // namespace
}  // namespace smi

extern const ImportFormat amd_smi_text_format{"amd-smi static, metric or list", smi::is_amd_heading,
                                              smi::read_amd_listing};

}  // namespace gpuscope
