#include <memory>

#include "analysis/health/health.hpp"
#include "cli/machine_flags.hpp"
#include "cli/output.hpp"
#include "formats/documents.hpp"
#include "formats/findings.hpp"
#include "sampling/sampler.hpp"
#include "sources/platform/platform.hpp"

namespace gpuscope {
namespace {

struct CheckFlags {
  MachineFlags machine;
  OutputFlags output;
  std::string since;
  bool strict = false;
};

Result<int> judge_capture(const CheckFlags& flags, Capture capture) {
  std::optional<Duration> since;
  if (!flags.since.empty()) {
    const auto parsed = parse_duration(flags.since);
    if (!parsed) return bad_input("--since: " + parsed.error().message);
    since = *parsed;
  }
  if (const auto selected = select_gpus(capture, flags.machine.gpus); !selected) return selected.error();
  const Expectations expected;
  const Findings findings = judge_health({capture, expected, since});
  const Status verdict = verdict_of(findings);
  const auto report = [&] {
    Facts facts;
    for (const Finding& finding : findings) facts.emplace_back(name_of(finding.status), finding.summary);
    return Report{"Health check: " + std::string(name_of(verdict)), capture.simulated, {facts}};
  };
  const auto document = [&] {
    Json json = new_document("check", capture.simulated);
    add_key(json, "verdict", name_of(verdict));
    add_key(json, "findings", findings_json(findings));
    add_key(json, "measurements", judged_measurements_json(capture.measurements));
    return json;
  };
  if (const auto written = flags.output.write({report, document}); !written) return written.error();
  if (verdict == Status::not_tested) return 3;
  return verdict == Status::fail || (flags.strict && verdict == Status::warn) ? 1 : 0;
}

Result<int> check_machine(const CheckFlags& flags, const Machine& machine, const Config& config) {
  Sampler sampler(machine, config.driver);
  sampler.read_profile();
  Capture capture = sampler.sample();
  sampler.finish();
  capture.platform = read_platform(machine.root, capture);
  return judge_capture(flags, std::move(capture));
}

}  // namespace

Action define_check(CLI::App& command) {
  auto flags = std::make_shared<CheckFlags>();
  command.add_option("--since", flags->since, "Logged events older than this are history")
      ->type_name("DURATION");
  command.add_flag("--strict", flags->strict, "Exit with 1 for a warning too");
  flags->output.define(command);
  flags->machine.define(command);
  return [flags] { return flags->machine.with_machine(std::bind_front(check_machine, std::cref(*flags))); };
}

}  // namespace gpuscope
