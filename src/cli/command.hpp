// A command: its flags, and what it does once they are parsed.
#pragma once

#include <functional>
#include <string_view>

#include <CLI/App.hpp>

#include "base/result.hpp"

namespace gpuscope {

// Gives the exit code, or the error that decides it.
using Action = std::function<Result<int>()>;

struct Command {
  std::string_view name;
  std::string_view summary;
  std::string_view examples;
  Action (*define)(CLI::App& command);
};

Action define_status(CLI::App& command);
Action define_profile(CLI::App& command);
Action define_check(CLI::App& command);
Action define_report(CLI::App& command);
Action define_metrics(CLI::App& command);
Action define_monitor(CLI::App& command);

}  // namespace gpuscope
