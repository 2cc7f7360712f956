// Text files as editors and Windows save them.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace gpuscope {

// To UTF-8 without a byte-order mark, from UTF-8, UTF-16 or UTF-32 (with or without a mark). Bytes that are
// not valid UTF-8 are read as Windows-1252.
std::string decode_text(std::string bytes);

// UTF-16 or UTF-32, for text that comes in pieces.
struct WideEncoding {
  std::string_view mark;
  std::size_t unit_bytes;
  bool big_endian;
};

// From the first 16 bytes of a text.
std::optional<WideEncoding> wide_encoding_of(std::string_view bytes);
// Gives the whole characters as UTF-8, and leaves the start of a split one in `bytes`.
std::string take_wide_text(std::string& bytes, const WideEncoding& encoding);

}  // namespace gpuscope
