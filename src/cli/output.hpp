// The flags that say where a command's report goes, and in which formats.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "formats/json.hpp"
#include "model/report.hpp"

namespace gpuscope {

// Each is built only if a format needs it.
struct Output {
  std::function<Report()> report;
  std::function<Json()> document;
};

struct OutputFlags {
  bool json = false;
  std::string format = "text";
  std::vector<std::string> files;

  void define(CLI::App& command);
  Result<int> write(const Output& output) const;
};

// To standard output; gives the exit code.
Result<int> print(std::string_view text);

}  // namespace gpuscope
