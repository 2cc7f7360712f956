#include <memory>
#include <thread>

#include "cli/machine_flags.hpp"
#include "cli/output.hpp"
#include "formats/documents.hpp"
#include "reports/reports.hpp"
#include "sampling/sampler.hpp"

namespace gpuscope {
namespace {

constexpr Duration default_window{200};

struct StatusFlags {
  MachineFlags machine;
  OutputFlags output;
  std::string window;
};

Result<int> show_status(const StatusFlags& flags, const Machine& machine, const Config& config) {
  const auto window = flags.window.empty() ? default_window : parse_duration(flags.window);
  if (!window) return bad_input("--window: " + window.error().message);
  Sampler sampler(machine, config.driver);
  Capture capture = sampler.sample();
  if (*window > Duration(0) && (!flags.window.empty() || sampler.wants_second_sample())) {
    std::this_thread::sleep_for(*window);
    capture = sampler.sample();
  }
  sampler.finish();
  if (const auto selected = select_gpus(capture, flags.machine.gpus); !selected) return selected.error();
  return flags.output.write(
      {[&] { return status_report(capture); }, [&] { return status_document(capture); }});
}

}  // namespace

Action define_status(CLI::App& command) {
  auto flags = std::make_shared<StatusFlags>();
  flags->output.define(command);
  command
      .add_option("--window", flags->window,
                  "Measure rates (CPU, disk, links) over this long; 0s never waits")
      ->type_name("DURATION");
  flags->machine.define(command);
  return [flags] { return flags->machine.with_machine(std::bind_front(show_status, std::cref(*flags))); };
}

}  // namespace gpuscope
