// Finds where a JSON document in a paste ends, without building it.
#pragma once

#include <span>
#include <string>

#include "base/result.hpp"
#include "formats/import/format.hpp"

namespace gpuscope {

struct JsonExtent {
  // 0 if no document starts on the first line.
  std::size_t line_count = 0;
  bool is_cut = false;
  // The document, from its opening bracket. A cut one ends at its last whole value, with its brackets closed.
  std::string text;
};

// Fails only for a document that is nested too deeply.
Result<JsonExtent> find_json(Lines lines);

}  // namespace gpuscope
