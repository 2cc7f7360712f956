// Turns a file's bytes, as they arrive, into lines of UTF-8 without line ends, colour codes or other
// controls.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/encoding.hpp"
#include "base/result.hpp"

namespace gpuscope {

class LineStream {
 public:
  // The line lasts only as long as the call.
  using Sink = std::function<Result<>(std::string_view line)>;

  explicit LineStream(Sink sink) : sink_(std::move(sink)) {}

  Result<> add(std::string_view bytes);
  // A last line without a line end is left out where the file is known to be cut: its number may be half of
  // one.
  Result<> finish(bool is_cut);

 private:
  Result<> start();
  Result<> add_text(std::string_view text);
  Result<> end_line(std::string_view rest);

  Sink sink_;
  bool has_started_ = false;
  std::optional<WideEncoding> wide_;
  std::string undecoded_;
  std::uint64_t total_bytes_ = 0;
  std::string partial_;  // of a line that began in an earlier block
  std::string cleaned_;
  bool is_plain_ = true;  // the line so far is printable ASCII
  bool after_return_ = false;
};

}  // namespace gpuscope
