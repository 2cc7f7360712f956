// A reader of one other tool's output. It gets clean UTF-8 lines, without line ends, colour codes, quoting or
// prefixes, from the first line that it recognises until another format's begins. Lines that are not its own,
// and several runs of its tool, may be among them.
#pragma once

#include <span>
#include <string_view>

#include "base/result.hpp"
#include "model/capture.hpp"

namespace gpuscope {

using Lines = std::span<const std::string_view>;

struct Imported {
  // A GPU's index is the one that the tool gave it. There is at least one snapshot, even an empty one.
  Capture capture{.inventory = {.lists_all_gpus = false}, .snapshots = {Snapshot{}}};
  // The output ends before the tool would have ended it.
  bool is_cut = false;
  // A whole capture, which already says where it came from: live, or from its own inputs.
  bool is_saved_capture = false;
};

struct ImportFormat {
  std::string_view name;  // as a user knows it: "nvidia-smi -q"
  // Whether the line can only be this format's: its first, or one from the middle of a partial paste. It is
  // called for every line, so it must be quick. For JSON it is called with the lines of a document too, and
  // the reader gets the document from its opening bracket.
  bool (*recognises)(std::string_view line);
  Result<Imported> (*read)(Lines lines);
};

std::span<const ImportFormat> import_formats();

}  // namespace gpuscope
