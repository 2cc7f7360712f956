// Small outputs of several tools, and the way from bytes to a capture.
#pragma once

#include <zlib.h>

#include <string>
#include <string_view>
#include <vector>

#include "base/text.hpp"
#include "formats/import/importer.hpp"

namespace gpuscope::test::paste {

inline constexpr std::string_view query = R"(==============NVSMI LOG==============

Timestamp                                 : Tue Mar  4 10:00:00 2025
Driver Version                            : 550.54.15
CUDA Version                              : 12.4

Attached GPUs                             : 2
GPU 00000000:17:00.0
    Product Name                          : NVIDIA A100-SXM4-80GB
    GPU UUID                              : GPU-aaaaaaaa-1111-2222-3333-444444444444
    Temperature
        GPU Current Temp                  : 41 C
    Processes                             : None

GPU 00000000:65:00.0
    Product Name                          : NVIDIA A100-SXM4-80GB
    GPU UUID                              : GPU-bbbbbbbb-1111-2222-3333-444444444444
    Temperature
        GPU Current Temp                  : 67 C
    Processes                             : None

)";

inline constexpr std::string_view csv = R"(timestamp, index, power.draw [W]
2025/03/04 10:05:00.100, 0, 61.50 W
2025/03/04 10:05:00.101, 1, 310.25 W
2025/03/04 10:05:01.100, 0, 62.50 W
2025/03/04 10:05:01.101, 1, 320.25 W
)";

inline constexpr std::string_view dmon = R"(#Time         gpu    pwr  gtemp     sm
#HH:MM:SS     Idx      W      C      %
 10:06:00       0     70     42      5
 10:06:00       1    300     68     99
 10:06:01       0     71     42      6
 10:06:01       1    301     69     98
)";

inline constexpr std::string_view nccl =
    R"(#       size         count      type   redop    root     time   algbw   busbw #wrong     time   algbw   busbw #wrong
#        (B)    (elements)                               (us)  (GB/s)  (GB/s)            (us)  (GB/s)  (GB/s)
  1073741824     268435456     float     sum      -1   8259.6  130.00  227.50      0   8259.6  130.00  227.50      0
# Out of bounds values : 0 OK
# Avg bus bandwidth    : 227.5
)";

inline constexpr std::string_view dmesg = R"([  100.000001] usb 1-1: new device
[  200.000001] NVRM: Xid (PCI:0000:65:00): 79, pid=1, name=a, GPU has fallen off the bus.
[  260.000001] usb 1-1: gone
)";

inline constexpr std::string_view status = R"({
  "schema": 1,
  "kind": "status",
  "simulated": true,
  "gpus": [
    {"index": 0, "vendor": "amd", "name": "Radeon™ é", "metrics": {"power_watts": 55, "busy_percent": 12}}
  ]
}
)";

inline Result<Capture> imported(const std::vector<std::string_view>& files,
                                std::size_t block_bytes = 1 << 16) {
  std::vector<Capture> outputs;
  for (const std::string_view bytes : files) {
    Importer importer("paste");
    for (std::size_t at = 0; at < bytes.size(); at += block_bytes) {
      if (auto added = importer.add(bytes.substr(at, block_bytes)); !added) return added.error();
    }
    auto found = importer.finish();
    if (!found) return found.error();
    for (Capture& capture : *found) outputs.push_back(std::move(capture));
  }
  return merge_imports(std::move(outputs));
}

inline std::string gzipped(std::string text) {
  z_stream stream{};
  deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY);
  std::string packed(deflateBound(&stream, text.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(text.data());
  stream.avail_in = static_cast<uInt>(text.size());
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = static_cast<uInt>(packed.size());
  deflate(&stream, Z_FINISH);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

inline std::string around_lines(std::string_view text, std::string_view before,
                                std::string_view after = "\n") {
  std::string result;
  for (const std::string_view line : split_lines(text)) result.append(before).append(line).append(after);
  return result;
}

}  // namespace gpuscope::test::paste
