// Splits a paste into the outputs of the tools in it.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "formats/import/format.hpp"

namespace gpuscope {

struct PasteSection {
  const ImportFormat* format = nullptr;
  std::vector<std::string_view> lines;
  std::string_view host;  // where pdsh or clush named one
  bool is_cut = false;
  std::unique_ptr<std::string> document;  // holds the lines of a JSON document
};

// The lines point into the text, which has been through LineStream.
Result<std::vector<PasteSection>> split_sections(std::string_view text,
                                                 std::span<const ImportFormat> formats);

}  // namespace gpuscope
