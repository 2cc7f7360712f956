// PCI addresses in the one form that is used everywhere: "0000:03:00.0".
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace gpuscope {

// Accepts either case, NVML's 8-digit domain, and a missing domain or function.
std::optional<std::string> parse_pci_address(std::string_view text);
// PCI order. An empty address comes last.
bool pci_address_before(std::string_view left, std::string_view right);

}  // namespace gpuscope
