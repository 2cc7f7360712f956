// Text files as editors and Windows save them.
#pragma once

#include <string>

namespace gpuscope {

// To UTF-8 without a byte-order mark, from UTF-8, UTF-16 or UTF-32 (with or without a mark). Bytes that are
// not valid UTF-8 are read as Windows-1252.
std::string decode_text(std::string bytes);

}  // namespace gpuscope
