#include "formats/import/json_extent.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "formats/import/limits.hpp"

namespace gpuscope {
namespace {

bool opens_json(std::string_view line) {
  if (!line.starts_with('{') && !line.starts_with('[')) return false;
  const std::string_view rest = trim(line.substr(1));
  return rest.empty() || rest.starts_with('"') ||
         (line.front() == '[' && (rest.starts_with('{') || rest.starts_with('[')));
}

bool continues_json(std::string_view line) {
  return line.empty() || contains("{}[]\",:-0123456789", line.substr(0, 1)) || line.starts_with("true") ||
         line.starts_with("false") || line.starts_with("null");
}

class BracketScan {
 public:
  // Gives how much of the line belongs to the document. `offset` is the line's place in it.
  std::size_t add(std::string_view line, std::size_t offset) {
    bool in_string = false;
    for (std::size_t at = 0; at < line.size() && !is_too_deep(); ++at) {
      const char c = line[at];
      if (in_string) {
        if (c == '\\') ++at;
        in_string = c != '"';
      } else if (c == '"') {
        in_string = true;
      } else if (c == '{' || c == '[') {
        closers_ += c == '{' ? '}' : ']';
      } else if (c == ',') {
        mark_whole(offset + at);
      } else if (c == '}' || c == ']') {
        closers_.pop_back();
        mark_whole(offset + at + 1);
        if (is_closed()) return at + 1;
      }
    }
    return line.size();
  }

  bool is_closed() const { return closers_.empty(); }
  bool is_too_deep() const { return closers_.size() > import_limits::nesting; }

  void close(std::string& text) const {
    text.resize(whole_length_);
    text.append(closers_.rend() - static_cast<std::ptrdiff_t>(whole_depth_), closers_.rend());
  }

 private:
  void mark_whole(std::size_t length) {
    whole_length_ = length;
    whole_depth_ = closers_.size();
  }

  std::string closers_;
  // Where the last whole value ends, and how many brackets were open there.
  std::size_t whole_length_ = 0;
  std::size_t whole_depth_ = 0;
};

}  // namespace

Result<JsonExtent> find_json(Lines lines) {
  JsonExtent extent;
  if (!opens_json(trim(lines.front()))) return extent;
  BracketScan scan;
  for (const std::string_view indented : lines) {
    const std::string_view line = trim(indented);
    if (!continues_json(line)) break;
    const std::size_t length = scan.add(line, extent.text.size());
    if (scan.is_too_deep()) {
      return bad_input(fmt::format("its JSON is nested deeper than the limit of {}", import_limits::nesting));
    }
    extent.text.append(line.substr(0, length)) += '\n';
    ++extent.line_count;
    if (scan.is_closed()) return extent;
  }
  extent.is_cut = true;
  scan.close(extent.text);
  return extent;
}

}  // namespace gpuscope
