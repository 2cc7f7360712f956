#include "cli/inputs.hpp"

#include <set>

#include "formats/import/importer.hpp"
#include "formats/import/limits.hpp"
#include "os/stream.hpp"

namespace gpuscope {

Result<Capture> read_captures(const std::vector<std::string>& paths) {
  std::vector<Capture> outputs;
  std::set<std::string_view> seen;
  for (const std::string& path : paths) {
    if (path.empty()) return bad_input("--from: the value is empty");
    if (!seen.insert(path).second) continue;
    Importer importer(path == "-" ? "standard input" : path);
    const auto read = os::read_blocks(path, import_limits::file_bytes,
                                      [&importer](std::string_view block) { return importer.add(block); });
    if (!read) return bad_input(read.error().message);
    auto found = importer.finish();
    if (!found) return found.error();
    std::ranges::move(*found, std::back_inserter(outputs));
  }
  return merge_imports(std::move(outputs));
}

}  // namespace gpuscope
