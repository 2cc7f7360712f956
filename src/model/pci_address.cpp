#include "model/pci_address.hpp"

#include <tuple>

#include <fmt/core.h>

#include "base/text.hpp"

namespace gpuscope {

std::optional<std::string> parse_pci_address(std::string_view text) {
  const auto at_dot = split_pair(text, '.');
  const auto parts = split(at_dot ? at_dot->key : trim(text), ':');
  if (parts.size() != 2 && parts.size() != 3) return std::nullopt;
  const auto domain = parse_hex(parts.size() == 3 ? parts[0] : "0");
  const auto bus = parse_hex(parts[parts.size() - 2]);
  const auto device = parse_hex(parts.back());
  const auto function = parse_hex(at_dot ? at_dot->value : "0");
  if (!domain || !bus || !device || !function) return std::nullopt;
  if (*domain > 0xFFFFFFFF || *bus > 0xFF || *device > 0x1F || *function > 7) return std::nullopt;
  return fmt::format("{:04x}:{:02x}:{:02x}.{}", *domain, *bus, *device, *function);
}

bool pci_address_before(std::string_view left, std::string_view right) {
  return std::tuple(left.empty(), left.size(), left) < std::tuple(right.empty(), right.size(), right);
}

}  // namespace gpuscope
