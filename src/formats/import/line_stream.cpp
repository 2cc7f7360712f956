#include "formats/import/line_stream.hpp"

#include <algorithm>
#include <cstring>

#include <fmt/core.h>

#include "base/units.hpp"
#include "formats/import/limits.hpp"

namespace gpuscope {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t probed_bytes = 1024;
constexpr char escape = '\x1B';

struct Container {
  std::size_t offset;
  std::string_view mark;
  std::string_view name;
};

constexpr auto containers = std::to_array<Container>({{0, "PK\x03\x04", "a zip file or a workbook"},
                                                      {0, "\xFD\x37zXZ", "packed with xz"},
                                                      {0, "\x28\xB5\x2F\xFD", "packed with zstd"},
                                                      {4, "1AY&SY", "packed with bzip2"},
                                                      {0, "\x1F\x8B", "packed with gzip twice"},
                                                      {257, "ustar", "a tar archive"},
                                                      {0, "LPKSHHRH", "a binary journal"},
                                                      {0, "%PDF-", "a PDF"},
                                                      {0, "\x89PNG", "an image"},
                                                      {0, "\xFF\xD8\xFF", "an image"}});

struct Substitute {
  std::string_view text;
  std::string_view plain;
};

// What web pages, chats and editors put in: no-break and zero-width spaces, and byte-order marks.
constexpr auto substitutes = std::to_array<Substitute>(
    {{"\u00A0", " "}, {"\u2007", " "}, {"\u202F", " "}, {"\u200B", ""}, {"\uFEFF", ""}});

bool is_unprintable(char c) {
  return static_cast<unsigned char>(c) < ' ' || static_cast<unsigned char>(c) >= 0x80;
}

// The first control or non-ASCII byte, sought eight at a time: this loop sees every byte of a log.
std::size_t find_unprintable(std::string_view text, std::size_t at) {
  constexpr std::uint64_t each_byte = 0x0101010101010101;
  for (std::uint64_t word = 0; at + sizeof word <= text.size(); at += sizeof word) {
    std::memcpy(&word, text.data() + at, sizeof word);
    if ((((word - each_byte * ' ') | word) & each_byte * 0x80) != 0) break;
  }
  while (at < text.size() && !is_unprintable(text[at])) ++at;
  return at;
}

bool looks_binary(std::string_view head) {
  const auto is_control = [](char c) {
    return static_cast<unsigned char>(c) < ' ' && "\t\n\r\f\b\a\x1B"sv.find(c) == std::string_view::npos;
  };
  // Random bytes are one tenth controls. A crash leaves a run of zeros in a log, which is still text.
  const auto controls = static_cast<std::size_t>(std::ranges::count_if(head, is_control));
  const auto zeros = static_cast<std::size_t>(std::ranges::count(head, '\0'));
  return (controls - zeros) * 32 > head.size() || zeros * 4 > head.size() * 3;
}

// The length of the terminal's escape sequence that starts the text.
std::size_t escape_length(std::string_view text) {
  if (text.size() < 2) return text.size();
  std::size_t at = 1;
  if (text[1] == ']') {  // a window title or a link
    at = std::min(text.find_first_of("\a\x1B", 2), text.size());
    return at < text.size() && text[at] == '\a' ? at + 1 : at;
  }
  const bool has_parameters = text[1] == '[';
  if (has_parameters) ++at;
  while (at < text.size() && text[at] >= ' ' && text[at] < (has_parameters ? '@' : '0')) ++at;
  return std::min(at + 1, text.size());
}

void clean_line(std::string_view line, std::string& cleaned) {
  cleaned.clear();
  bool is_ascii = true;
  while (!line.empty()) {
    const std::size_t plain = find_unprintable(line, 0);
    cleaned.append(line.substr(0, plain));
    line.remove_prefix(plain);
    if (line.empty()) break;
    const bool is_high = static_cast<unsigned char>(line.front()) >= 0x80;
    is_ascii = is_ascii && !is_high;
    if (is_high || line.front() == '\t') cleaned += line.front();
    line.remove_prefix(line.front() == escape ? escape_length(line) : 1);
  }
  if (is_ascii) return;
  const std::string decoded = decode_text(cleaned);
  cleaned.clear();
  for (std::string_view rest = decoded; !rest.empty();) {
    const auto* found = !is_unprintable(rest.front())
                            ? substitutes.end()
                            : std::ranges::find_if(substitutes, [rest](const Substitute& substitute) {
                                return rest.starts_with(substitute.text);
                              });
    cleaned += found == substitutes.end() ? rest.substr(0, 1) : found->plain;
    rest.remove_prefix(found == substitutes.end() ? 1 : found->text.size());
  }
}

Error over_size(std::string_view what, std::uint64_t limit_bytes) {
  return bad_input(
      fmt::format("{} is over the limit of {}", what, format_bytes(static_cast<double>(limit_bytes))));
}

}  // namespace

Result<> LineStream::add(std::string_view bytes) {
  total_bytes_ += bytes.size();
  if (total_bytes_ > import_limits::file_bytes) return over_size("its size", import_limits::file_bytes);
  if (has_started_ && !wide_) return add_text(bytes);
  undecoded_ += bytes;
  if (has_started_) return add_text(take_wide_text(undecoded_, *wide_));
  return undecoded_.size() < probed_bytes ? Result<>() : start();
}

Result<> LineStream::finish(bool is_cut) {
  if (!has_started_) {
    if (auto started = start(); !started) return started;
  }
  return partial_.empty() || is_cut ? Result<>() : end_line("");
}

Result<> LineStream::start() {
  has_started_ = true;
  for (const Container& container : containers) {
    if (std::string_view(undecoded_)
            .substr(std::min(container.offset, undecoded_.size()))
            .starts_with(container.mark)) {
      return Error{Error::Kind::not_found,
                   fmt::format("it is {}; only text and gzip are read", container.name)};
    }
  }
  wide_ = wide_encoding_of(undecoded_);
  const std::string text = wide_ ? take_wide_text(undecoded_, *wide_) : std::exchange(undecoded_, {});
  if (looks_binary(std::string_view(text).substr(0, probed_bytes))) {
    return Error{Error::Kind::not_found, "it is binary data, not text"};
  }
  return add_text(text);
}

Result<> LineStream::add_text(std::string_view text) {
  std::size_t start = 0;
  for (std::size_t at = find_unprintable(text, 0); at < text.size(); at = find_unprintable(text, at + 1)) {
    const char c = text[at];
    if (c != '\n' && c != '\r') {
      is_plain_ = is_plain_ && c == '\t';
      continue;
    }
    // CR, CRLF and the CRCRLF of a twice-converted file each end one line.
    const bool is_same_end = after_return_ && at == start && partial_.empty() && c == '\n';
    const bool is_doubled = after_return_ && at == start && partial_.empty() && c == '\r' &&
                            (at + 1 == text.size() || text[at + 1] == '\n');
    if (!is_same_end && !is_doubled) {
      if (auto ended = end_line(text.substr(start, at - start)); !ended) return ended;
    }
    after_return_ = c == '\r';
    start = at + 1;
  }
  partial_ += text.substr(start);
  return partial_.size() > import_limits::line_bytes ? over_size("a line", import_limits::line_bytes)
                                                     : Result<>();
}

Result<> LineStream::end_line(std::string_view rest) {
  std::string_view line = partial_.empty() ? rest : partial_.append(rest);
  if (line.size() > import_limits::line_bytes) return over_size("a line", import_limits::line_bytes);
  if (!std::exchange(is_plain_, true)) {
    clean_line(line, cleaned_);
    line = cleaned_;
  }
  Result<> taken = sink_(line);
  partial_.clear();
  return taken;
}

}  // namespace gpuscope
