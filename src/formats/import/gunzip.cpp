#include "formats/import/gunzip.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <fmt/core.h>

#include "formats/import/limits.hpp"

namespace gpuscope {

Gunzip::Gunzip() : stream_(std::make_unique<z_stream>()), block_(128 << 10, '\0') {
  constexpr int gzip_header = 16;
  // A failure here shows as an error from inflate().
  inflateInit2(stream_.get(), MAX_WBITS + gzip_header);
}

Gunzip::~Gunzip() {
  inflateEnd(stream_.get());
}

Result<> Gunzip::add(std::string_view packed, const Sink& sink) {
  for (bool has_more = false; has_more || !packed.empty();) {
    if (!in_member_) {
      // Transfers pad a file with zeros or a line end.
      packed.remove_prefix(std::min(packed.size(), packed.find_first_not_of(std::string_view("\0\r\n", 3))));
      if (packed.empty()) break;
    }
    stream_->next_in = reinterpret_cast<const Bytef*>(packed.data());
    stream_->avail_in = static_cast<uInt>(packed.size());
    stream_->next_out = reinterpret_cast<Bytef*>(block_.data());
    stream_->avail_out = static_cast<uInt>(block_.size());
    const int status = inflate(stream_.get(), Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) {
      return bad_input(
          fmt::format("its gzip data is damaged ({})", stream_->msg ? stream_->msg : zError(status)));
    }
    const std::size_t taken = packed.size() - stream_->avail_in;
    const std::size_t given = block_.size() - stream_->avail_out;
    packed.remove_prefix(taken);
    packed_bytes_ += taken;
    unpacked_bytes_ += given;
    if (unpacked_bytes_ >
        std::max(import_limits::gzip_free_bytes, packed_bytes_ * import_limits::gzip_ratio)) {
      return bad_input(
          fmt::format("it unpacks to over {} times its size, which is the limit. If it is a real "
                      "log, pipe it through zcat",
                      import_limits::gzip_ratio));
    }
    in_member_ = status != Z_STREAM_END;
    has_more = in_member_ && stream_->avail_out == 0;
    if (!in_member_) inflateReset(stream_.get());
    if (auto sunk = sink({block_.data(), given}); !sunk) return sunk;
  }
  return {};
}

}  // namespace gpuscope
