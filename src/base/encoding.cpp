#include "base/encoding.hpp"

#include <array>
#include <string_view>

#include "base/unicode.hpp"

namespace gpuscope {
namespace {

using namespace std::string_view_literals;

constexpr auto wide_encodings = std::to_array<WideEncoding>({{"\xFF\xFE\0\0"sv, 4, false},
                                                             {"\0\0\xFE\xFF"sv, 4, true},
                                                             {"\xFF\xFE"sv, 2, false},
                                                             {"\xFE\xFF"sv, 2, true}});

char32_t unit_at(std::string_view bytes, std::size_t offset, const WideEncoding& encoding) {
  char32_t unit = 0;
  for (std::size_t i = 0; i < encoding.unit_bytes; ++i) {
    const std::size_t position = encoding.big_endian ? i : encoding.unit_bytes - 1 - i;
    unit = unit << 8U | static_cast<unsigned char>(bytes[offset + position]);
  }
  return unit;
}

// Without a mark, the first characters must read as plain text.
bool is_encoded_as(std::string_view bytes, const WideEncoding& encoding) {
  if (bytes.starts_with(encoding.mark)) return true;
  constexpr std::size_t probed_units = 4;
  if (bytes.size() < probed_units * encoding.unit_bytes) return false;
  for (std::size_t i = 0; i < probed_units; ++i) {
    const char32_t unit = unit_at(bytes, i * encoding.unit_bytes, encoding);
    if (unit == 0 || unit > 0xFF) return false;
  }
  return true;
}

std::string from_wide(std::string_view bytes, const WideEncoding& encoding) {
  std::string text;
  const std::size_t step = encoding.unit_bytes;
  for (std::size_t at = bytes.starts_with(encoding.mark) ? step : 0; at + step <= bytes.size(); at += step) {
    char32_t c = unit_at(bytes, at, encoding);
    if ((c & ~0x3FFU) == 0xD800 && at + 2 * step <= bytes.size()) {
      if (const char32_t low = unit_at(bytes, at + step, encoding); (low & ~0x3FFU) == 0xDC00) {
        c = 0x10000 + ((c & 0x3FFU) << 10U | (low & 0x3FFU));
        at += step;
      }
    }
    append_utf8(text, c > 0x10FFFF || (c & ~0x7FFU) == 0xD800 ? U'\uFFFD' : c);
  }
  return text;
}

std::string from_windows_1252(std::string_view bytes) {
  constexpr std::u32string_view from_0x80 = U"€\uFFFD‚ƒ„…†‡ˆ‰Š‹Œ\uFFFDŽ\uFFFD\uFFFD‘’“”•–—˜™š›œ\uFFFDžŸ";
  static_assert(from_0x80.size() == 32);
  std::string text;
  for (const char byte : bytes) {
    const auto code = static_cast<unsigned char>(byte);
    append_utf8(text, code >= 0x80 && code < 0xA0 ? from_0x80[code - 0x80U] : code);
  }
  return text;
}

}  // namespace

std::optional<WideEncoding> wide_encoding_of(std::string_view bytes) {
  for (const WideEncoding& encoding : wide_encodings) {
    if (is_encoded_as(bytes, encoding)) return encoding;
  }
  return std::nullopt;
}

std::string take_wide_text(std::string& bytes, const WideEncoding& encoding) {
  const std::size_t step = encoding.unit_bytes;
  std::size_t whole = bytes.size() / step * step;
  if (whole > 0 && (unit_at(bytes, whole - step, encoding) & ~0x3FFU) == 0xD800) whole -= step;
  std::string text = from_wide(std::string_view(bytes).substr(0, whole), encoding);
  bytes.erase(0, whole);
  return text;
}

std::string decode_text(std::string bytes) {
  if (const auto encoding = wide_encoding_of(bytes)) return from_wide(bytes, *encoding);
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.erase(0, 3);
  return valid_utf8(bytes) == bytes ? bytes : from_windows_1252(bytes);
}

}  // namespace gpuscope
