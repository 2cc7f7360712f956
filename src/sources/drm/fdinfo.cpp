#include "sources/drm/fdinfo.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "base/units.hpp"

namespace gpuscope {
namespace {

using FdinfoFigures = std::map<std::string_view, double>;

struct FdinfoUnit {
  std::string_view name;
  double factor;
};

constexpr auto fdinfo_units =
    std::to_array<FdinfoUnit>({{"", 1}, {"ns", 1}, {"KiB", kibibyte}, {"MiB", mebibyte}, {"GiB", gibibyte}});

std::optional<double> parse_quantity(std::string_view text) {
  const std::size_t space = std::min(text.find(' '), text.size());
  const auto number = parse_number(text.substr(0, space));
  const auto unit = std::ranges::find(fdinfo_units, trim(text.substr(space)), &FdinfoUnit::name);
  if (!number || *number < 0 || unit == fdinfo_units.end()) return std::nullopt;
  return *number * unit->factor;
}

// The figures whose keys have the prefix, by the rest of the key.
FdinfoFigures with_prefix(const FdinfoFigures& figures, std::string_view prefix) {
  FdinfoFigures found;
  for (auto at = figures.lower_bound(prefix); at != figures.end() && at->first.starts_with(prefix); ++at) {
    found.emplace(at->first.substr(prefix.size()), at->second);
  }
  return found;
}

std::map<std::string, DrmEngine> engines_in(const FdinfoFigures& figures) {
  std::map<std::string, DrmEngine> engines;
  const FdinfoFigures totals = with_prefix(figures, "drm-total-cycles-");
  for (const auto& [name, cycles] : with_prefix(figures, "drm-cycles-")) {
    if (totals.contains(name)) engines[std::string(name)] = {.busy = cycles, .total_cycles = totals.at(name)};
  }
  for (const auto& [name, nanoseconds] : with_prefix(figures, "drm-engine-")) {
    if (!name.starts_with("capacity-")) engines[std::string(name)] = {.busy = nanoseconds};
  }
  for (const auto& [name, capacity] : with_prefix(figures, "drm-engine-capacity-")) {
    const auto engine = engines.find(std::string(name));
    if (engine != engines.end()) engine->second.capacity = std::max(capacity, 1.0);
  }
  return engines;
}

// A region may be given in several ways. The total includes what has been evicted, so it is the last resort.
Reading bytes_in(const FdinfoFigures& figures, std::initializer_list<std::string_view> kinds) {
  FdinfoFigures regions;
  for (const std::string_view prefix : {"drm-resident-", "drm-memory-", "drm-total-"}) {
    regions.merge(with_prefix(figures, prefix));
  }
  Reading sum;
  for (const std::string_view kind : kinds) {
    for (const auto& [tile, bytes] : with_prefix(regions, kind)) sum = sum.value().value_or(0) + bytes;
  }
  return sum;
}

}  // namespace

std::optional<DrmClient> parse_fdinfo(std::string_view text) {
  if (!find_value(text, "drm-driver", ':')) return std::nullopt;
  FdinfoFigures figures;
  for (const std::string_view line : split_lines(text)) {
    const auto pair = split_pair(line, ':');
    if (const auto quantity = pair ? parse_quantity(pair->value) : std::nullopt)
      figures[pair->key] = *quantity;
  }
  return DrmClient{.pci_address = lowercase(find_value(text, "drm-pdev", ':').value_or("")),
                   .id = std::string(find_value(text, "drm-client-id", ':').value_or("")),
                   .engines = engines_in(figures),
                   .device_bytes = bytes_in(figures, {"vram", "local"}),
                   .system_bytes = bytes_in(figures, {"gtt", "system", "cpu"})};
}

}  // namespace gpuscope
