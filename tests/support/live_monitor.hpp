// `gpuscope monitor` on a simulated node whose faults can come and go, with a trace of its NVML calls.
#pragma once

#include <optional>

#include "support/http_client.hpp"
#include "support/program.hpp"

namespace gpuscope::test {

struct NvmlCall {
  double seconds = 0;
  int pid = 0;
  int gpu = -1;
  std::string function;
};

// For GPUSCOPE_SIM_TRACE's file.
std::vector<NvmlCall> read_trace(const std::string& path);

class LiveMonitor {
 public:
  LiveMonitor(std::string node, const Arguments& flags = {},
              const std::string& config = "[monitor]\ninterval = '100ms'");

  Program& program() { return *program_; }
  int port() const { return port_; }
  nlohmann::json status() const;
  // The first status of which the condition holds. Fails the test if there is none.
  nlohmann::json await(const std::function<bool(const nlohmann::json&)>& condition) const;
  void await_log(std::string_view text) const;
  // Replaces the node's faults.
  void set_faults(const Arguments& faults) const;
  std::vector<NvmlCall> calls() const { return read_trace(home_.path("trace")); }

 private:
  Scratch home_;
  std::string node_;
  std::optional<Program> program_;
  int port_ = 0;
};

}  // namespace gpuscope::test
