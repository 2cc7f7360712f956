// `nvidia-smi -q -x`. Each GPU's element is parsed alone, so that a cut file gives all that it holds.
#include <algorithm>

#include <fmt/core.h>
#include <pugixml.hpp>

#include "base/text.hpp"
#include "formats/import/format.hpp"
#include "formats/import/nvidia/query_tree.hpp"

namespace gpuscope {
namespace smi {
namespace {

constexpr std::string_view xml_log_start = "<nvidia_smi_log>";
constexpr std::string_view xml_gpu_start = "<gpu id=";

bool recognises_xml(std::string_view line) {
  const std::string_view text = trim(line);
  return text.starts_with('<') && (contains(text, "nvidia_smi_log") || text.starts_with(xml_gpu_start));
}

void add_elements(const pugi::xml_node& parent, std::vector<std::string>& path, QueryTree& tree) {
  constexpr std::size_t deepest = 8;
  for (const pugi::xml_node& node : parent.children()) {
    const std::string_view name = node.name();
    // The supported clocks are most of the file, and hold nothing of the GPU's state.
    if (node.type() != pugi::node_element || name == "supported_clocks") continue;
    path.push_back(name_key(name));
    if (node.first_child().type() != pugi::node_element) {
      tree.add_value(path, trim(node.child_value()));
    } else if (path.size() < deepest) {
      add_elements(node, path, tree);
    }
    path.pop_back();
  }
}

// A piece runs from the start of the log or of a GPU to the next such start.
Result<> add_piece(std::string_view piece, QueryTree& tree) {
  const bool is_gpu = piece.starts_with(xml_gpu_start);
  const std::size_t end = piece.find(is_gpu ? "</gpu>" : "</nvidia_smi_log>");
  // A value counts only once its closing tag has begun.
  const std::size_t last_close = piece.rfind("</");
  const std::size_t length = end != std::string_view::npos          ? end
                             : last_close != std::string_view::npos ? last_close
                                                                    : piece.find('>') + 1;
  pugi::xml_document document;
  const pugi::xml_parse_result parsed =
      document.load_buffer(piece.data(), length, pugi::parse_default, pugi::encoding_utf8);
  // The elements that were left open are reported at the end, and are in the tree.
  if (!parsed && static_cast<std::size_t>(parsed.offset) + 2 < length) {
    return bad_input(fmt::format("nvidia-smi's XML is malformed: {}", lowercase(parsed.description())));
  }
  if (is_gpu) tree.begin_gpu(document.first_child().attribute("id").value());
  std::vector<std::string> path;
  add_elements(document.first_child(), path, tree);
  return {};
}

Result<Imported> read_xml(Lines lines) {
  std::string text;
  for (const std::string_view line : lines) text.append(line).push_back('\n');
  std::vector<std::size_t> starts;
  for (const std::string_view start : {xml_log_start, xml_gpu_start}) {
    for (std::size_t at = text.find(start); at != std::string::npos; at = text.find(start, at + 1)) {
      starts.push_back(at);
    }
  }
  std::ranges::sort(starts);
  QueryTree tree(NvidiaLayout::xml);
  if (starts.empty() || text.find("</nvidia_smi_log>", starts.back()) == std::string::npos) tree.mark_cut();
  starts.push_back(text.size());
  for (std::size_t i = 0; i + 1 < starts.size(); ++i) {
    const auto added = add_piece(std::string_view(text).substr(starts[i], starts[i + 1] - starts[i]), tree);
    if (!added) return added.error();
  }
  return tree.finish();
}

}  // namespace
}  // namespace smi

extern const ImportFormat nvidia_smi_xml_format{"nvidia-smi -q -x", smi::recognises_xml, smi::read_xml};

}  // namespace gpuscope
