// Numbers inside the binary tables that drivers return.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace gpuscope {

// The unsigned number of `width` bytes, at most 8, at `offset`; nothing if it is not wholly inside.
constexpr std::optional<std::uint64_t> little_endian(std::string_view bytes, std::size_t offset,
                                                     std::size_t width) {
  if (offset > bytes.size() || width > bytes.size() - offset) return std::nullopt;
  std::uint64_t value = 0;
  while (width-- > 0) value = value << 8U | static_cast<unsigned char>(bytes[offset + width]);
  return value;
}

}  // namespace gpuscope
