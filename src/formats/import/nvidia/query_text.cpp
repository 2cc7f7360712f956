// `nvidia-smi -q`, whole, narrowed by -d or -i, or a part of it.
#include <algorithm>

#include "base/text.hpp"
#include "formats/import/format.hpp"
#include "formats/import/nvidia/query_tree.hpp"
#include "formats/import/smi/outline.hpp"
#include "model/pci_address.hpp"

namespace gpuscope {
namespace smi {
namespace {

constexpr auto query_headings = std::to_array<std::string_view>(
    {"==============NVSMI LOG==============", "Clocks Event Reasons", "Clocks Throttle Reasons", "ECC Errors",
     "FB Memory Usage", "Fabric", "GPU Link Info", "GPU Power Readings", "Remapped Rows", "Retired Pages"});
constexpr auto query_labels = std::to_array<std::string_view>(
    {"Attached GPUs ", "GPU Current Temp ", "Product Architecture ", "Remapping Failure Occurred "});

// "GPU 00000000:53:00.0"
bool is_gpu_heading(std::string_view text) {
  return text.starts_with("GPU 0") && text.size() >= 16 && text.size() <= 20 &&
         text[text.size() - 2] == '.' && parse_pci_address(text.substr(4));
}

bool recognises_query(std::string_view line) {
  const std::string_view text = trim(line);
  if (text.empty() || !contains("=ACEFGPR", text.substr(0, 1))) return false;
  return is_gpu_heading(text) || std::ranges::count(query_headings, text) > 0 ||
         std::ranges::any_of(query_labels,
                             [&](auto label) { return text.starts_with(label) && contains(text, " : "); });
}

// How much of a GPU's part was there, to tell whether the last one is whole.
struct GpuPart {
  std::size_t values = 0;
  bool is_full_listing = false;
  bool has_processes = false;
};

Result<Imported> read_query(Lines lines) {
  QueryTree tree(NvidiaLayout::text);
  Outline outline;
  GpuPart part;
  std::size_t fewest_values = 0;
  bool has_gpu = false;
  for (const std::string_view& line : lines) {
    const std::string_view text = trim(line);
    if (text.empty()) continue;
    if (is_gpu_heading(text)) {
      tree.begin_gpu(text.substr(4));
      fewest_values = fewest_values == 0 ? part.values : std::min(fewest_values, part.values);
      if (!has_gpu) fewest_values = 0;
      has_gpu = true;
      outline = {};
      part = {};
      continue;
    }
    const std::size_t colon = text.ends_with(" :") ? text.size() - 2 : text.find(" : ");
    const bool is_heading = colon == std::string_view::npos;
    const auto path = outline.path_to(line, text.substr(0, colon), is_heading);
    part.has_processes |= path.back() == "processes";
    if (is_heading) continue;
    part.is_full_listing |= path.back() == "productname";
    ++part.values;
    const std::string_view value = trim(text.substr(colon + 2));
    if (&line != &lines.back() || ends_whole(value)) tree.add_value(path, value);
  }
  const bool ends_early =
      part.is_full_listing ? !part.has_processes : part.values < std::max<std::size_t>(fewest_values, 1);
  if (has_gpu ? ends_early : contains(lines.front(), "NVSMI LOG")) tree.mark_cut();
  return tree.finish();
}

}  // namespace
}  // namespace smi

extern const ImportFormat nvidia_smi_query_format{"nvidia-smi -q", smi::recognises_query, smi::read_query};

}  // namespace gpuscope
