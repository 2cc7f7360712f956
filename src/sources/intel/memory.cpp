#include "sources/intel/memory.hpp"

#include <algorithm>

#include "base/bytes.hpp"
#include "os/drm.hpp"
#include "os/sysroot.hpp"

namespace gpuscope {

IntelMemory query_intel_memory(std::string_view driver, const std::string& node) {
  const auto reply = driver == "xe" ? os::query_xe_memory_regions(node) : os::query_i915_memory_regions(node);
  if (reply) return parse_intel_memory(driver, *reply);
  const Reason reason = os::reason_for(reply.error());
  return {reason, reason, reason};
}

// A header that starts with the count, then a record for each region: its class, at byte 8 its size, and at
// byte 16 what is used (xe) or free (i915).
IntelMemory parse_intel_memory(std::string_view driver, std::string_view reply) {
  constexpr std::size_t record_bytes = 88;
  constexpr std::uint64_t device_class = 1;
  const bool xe = driver == "xe";
  const std::size_t header_bytes = xe ? 8 : 16;
  const std::uint64_t count = little_endian(reply, 0, 4).value_or(0);
  if (reply.size() < header_bytes + count * record_bytes)
    return {Reason::failed, Reason::failed, Reason::failed};

  double total = 0;
  double used = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const std::string_view record = reply.substr(header_bytes + i * record_bytes);
    if (little_endian(record, 0, 2) != device_class) continue;
    const auto size = static_cast<double>(*little_endian(record, 8, 8));
    const double part = std::min(static_cast<double>(*little_endian(record, 16, 8)), size);
    total += size;
    used += xe ? part : size - part;
  }
  if (total == 0) return {};
  // The driver keeps its own tables there, so "none used" is its way of refusing a caller without
  // CAP_PERFMON.
  if (used == 0) return {total, Reason::denied, Reason::denied};
  return {total, used, total - used};
}

}  // namespace gpuscope
