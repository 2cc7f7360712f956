// Follows the headings of an indented listing, such as that of `nvidia-smi -q` or `amd-smi metric`.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/import/smi/fields.hpp"

namespace gpuscope::smi {

class Outline {
 public:
  // The name keys of the headings above the line, then its own. They last until the next call.
  std::span<const std::string> path_to(std::string_view line, std::string_view name, bool is_heading) {
    constexpr std::size_t deepest = 16;
    const std::size_t indent = line.find_first_not_of(" \t");
    while (!steps_.empty() && (steps_.size() == deepest || !holds(steps_.back(), indent, is_heading))) {
      steps_.pop_back();
      path_.pop_back();
    }
    if (!steps_.empty() && indent > steps_.back().indent) is_indented_ = true;
    steps_.push_back({indent, is_heading});
    path_.push_back(name_key(name));
    return path_;
  }

 private:
  struct Step {
    std::size_t indent;
    bool is_heading;
  };

  // Chat and mail programs drop indentation. A value then belongs to the last heading.
  bool holds(const Step& step, std::size_t indent, bool is_heading) const {
    return indent > step.indent || (!is_indented_ && step.is_heading && !is_heading);
  }

  std::vector<Step> steps_;
  std::vector<std::string> path_;
  bool is_indented_ = false;
};

}  // namespace gpuscope::smi
