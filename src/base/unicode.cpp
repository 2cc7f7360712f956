#include "base/unicode.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace gpuscope {
namespace {

constexpr char32_t replacement = 0xFFFD;

struct CodeRange {
  char32_t first;
  char32_t last;
};

constexpr auto controls =
    std::to_array<CodeRange>({{0, 0x1F}, {0x7F, 0x9F}, {0x200E, 0x200F}, {0x2028, 0x202E}, {0x2066, 0x2069}});
constexpr auto zero_width = std::to_array<CodeRange>({{0x300, 0x36F}, {0x200B, 0x200D}, {0xFE00, 0xFE0F}});
constexpr auto double_width = std::to_array<CodeRange>({{0x1100, 0x115F},
                                                        {0x2E80, 0xA4CF},
                                                        {0xAC00, 0xD7A3},
                                                        {0xF900, 0xFAFF},
                                                        {0xFE30, 0xFE6F},
                                                        {0xFF00, 0xFF60},
                                                        {0xFFE0, 0xFFE6},
                                                        {0x1F300, 0x1FAFF},
                                                        {0x20000, 0x3FFFD}});

bool within(std::span<const CodeRange> ranges, char32_t c) {
  return std::ranges::any_of(ranges, [c](CodeRange range) { return c >= range.first && c <= range.last; });
}

// Removes one character from the front, or one byte if no valid character starts there.
char32_t take_code_point(std::string_view& text) {
  const auto lead = static_cast<unsigned char>(text.front());
  text.remove_prefix(1);
  if (lead < 0x80) return lead;
  const std::size_t tail = lead >= 0xF0 ? 3 : lead >= 0xE0 ? 2 : 1;
  if (lead < 0xC2 || lead > 0xF4 || text.size() < tail) return replacement;
  char32_t c = lead & (0x3FU >> tail);
  for (const char byte : text.substr(0, tail)) {
    if ((byte & 0xC0) != 0x80) return replacement;
    c = c << 6U | (byte & 0x3FU);
  }
  constexpr std::array<char32_t, 4> smallest{0, 0x80, 0x800, 0x10000};
  if (c < smallest.at(tail) || c > 0x10FFFF || (c >= 0xD800 && c <= 0xDFFF)) return replacement;
  text.remove_prefix(tail);
  return c;
}

std::size_t columns_of(char32_t c) {
  if (c < zero_width.front().first) return 1;
  return within(zero_width, c) ? 0 : within(double_width, c) ? 2 : 1;
}

}  // namespace

void append_utf8(std::string& text, char32_t code_point) {
  if (code_point < 0x80) {
    text += static_cast<char>(code_point);
    return;
  }
  const unsigned tail = code_point < 0x800 ? 1 : code_point < 0x10000 ? 2 : 3;
  text += static_cast<char>(0xFF80U >> tail | code_point >> (6 * tail));
  for (unsigned i = tail; i-- > 0;) text += static_cast<char>(0x80U | (code_point >> (6 * i) & 0x3FU));
}

std::string valid_utf8(std::string_view bytes) {
  std::string text;
  while (!bytes.empty()) append_utf8(text, take_code_point(bytes));
  return text;
}

std::string printable(std::string_view bytes) {
  std::string text;
  while (!bytes.empty()) {
    const char32_t c = take_code_point(bytes);
    append_utf8(text, c == '\n' || c == '\t' ? U' ' : within(controls, c) ? U'?' : c);
  }
  return text;
}

std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) width += columns_of(take_code_point(text));
  return width;
}

std::string shortened(std::string_view text, std::size_t columns) {
  if (display_width(text) <= columns) return std::string(text);
  std::string kept;
  for (std::size_t width = 0;;) {
    const char32_t c = take_code_point(text);
    width += columns_of(c);
    if (width >= columns) return columns == 0 ? kept : kept + "…";
    append_utf8(kept, c);
  }
}

std::vector<std::string> wrapped(std::string_view text, std::size_t columns) {
  std::vector<std::string> lines(1);
  std::size_t width = 0;
  for (const std::string_view word : split_words(text)) {
    const std::size_t word_width = display_width(word);
    if (width > 0 && width + 1 + word_width > columns) {
      lines.emplace_back();
      width = 0;
    } else if (width > 0) {
      lines.back() += ' ';
      ++width;
    }
    lines.back() += word;
    width += word_width;
  }
  return lines;
}

}  // namespace gpuscope
