// The list of formats. A format is one file that defines its ImportFormat, declared and named here.
#include <vector>

#include "formats/import/format.hpp"

namespace gpuscope {

// nvidia/ and amd/

// benchmarks/

// fabric/
extern const ImportFormat ibstat_format;
extern const ImportFormat ibstatus_format;
extern const ImportFormat ibv_devinfo_format;

// own/
extern const ImportFormat own_json_format;

std::span<const ImportFormat> import_formats() {
  // clang-format off
  static const std::vector<ImportFormat> formats{
      // The vendors' tools

      // Benchmarks and diagnostics

      // The fabric
      ibstat_format, ibstatus_format, ibv_devinfo_format,

      // Our own
      own_json_format,

  };
  // clang-format on
  return formats;
}

}  // namespace gpuscope
