#include <memory>

#include "cli/machine_flags.hpp"
#include "cli/output.hpp"
#include "formats/documents.hpp"
#include "reports/reports.hpp"
#include "sampling/sampler.hpp"

namespace gpuscope {
namespace {

struct ProfileFlags {
  MachineFlags machine;
  OutputFlags output;
};

Result<int> show_profile(const ProfileFlags& flags, const Machine& machine, const Config& config) {
  Sampler sampler(machine, config.driver);
  sampler.read_profile();
  Capture capture = sampler.sample();
  sampler.finish();
  if (const auto selected = select_gpus(capture, flags.machine.gpus); !selected) return selected.error();
  return flags.output.write(
      {[&] { return profile_report(capture); }, [&] { return profile_document(capture); }});
}

}  // namespace

Action define_profile(CLI::App& command) {
  auto flags = std::make_shared<ProfileFlags>();
  flags->output.define(command);
  flags->machine.define(command);
  return [flags] { return flags->machine.with_machine(std::bind_front(show_profile, std::cref(*flags))); };
}

}  // namespace gpuscope
