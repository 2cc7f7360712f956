// Unpacks gzip as it arrives.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "base/result.hpp"

struct z_stream_s;

namespace gpuscope {

inline constexpr std::string_view gzip_mark = "\x1F\x8B";

class Gunzip {
 public:
  using Sink = std::function<Result<>(std::string_view bytes)>;

  Gunzip();
  Gunzip(const Gunzip&) = delete;
  Gunzip& operator=(const Gunzip&) = delete;
  ~Gunzip();

  // A file may be many gzip members end to end, as nvidia-bug-report.sh writes it.
  Result<> add(std::string_view packed, const Sink& sink);
  // Whether the bytes so far end inside a member.
  bool is_cut() const { return in_member_; }

 private:
  std::unique_ptr<z_stream_s> stream_;
  std::string block_;
  std::uint64_t packed_bytes_ = 0;
  std::uint64_t unpacked_bytes_ = 0;
  bool in_member_ = false;
};

}  // namespace gpuscope
