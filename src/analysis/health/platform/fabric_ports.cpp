// InfiniBand and RoCE ports that are down or slow. Most nodes also have ports that were never cabled.
#include <algorithm>
#include <bit>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "analysis/health/checks.hpp"
#include "analysis/health/platform/rails.hpp"
#include "base/text.hpp"

namespace gpuscope {
namespace {

constexpr std::size_t usual_rails = 8;

std::string describe_port(const FabricPort& port) {
  if (port.is_active())
    return fmt::format("{} runs at {} Gb/s", name_of(port), port.rate_gbit_per_second.value().value_or(0));
  return fmt::format("{} is {}{}", name_of(port), port.state,
                     port.physical_state.empty() ? "" : " (" + port.physical_state + ")");
}

std::string describe_ports(const PortGroup& ports) {
  constexpr std::size_t most_named = 12;
  std::vector<std::string> parts;
  for (const FabricPort* port : ports) {
    if (parts.size() < most_named) parts.push_back(describe_port(*port));
  }
  if (ports.size() > most_named) parts.push_back(fmt::format("and {} more", ports.size() - most_named));
  return join(parts, ", ");
}

std::string at_rate(double gbit_per_second) {
  return gbit_per_second > 0 ? fmt::format(" at {} Gb/s", gbit_per_second) : "";
}

bool awaits_manager(const FabricPort* port) {
  return port->state == "Initializing" || port->state == "Armed";
}

Finding port_trouble(Status status, std::string summary, const PortGroup& ports) {
  const bool await_manager = !ports.empty() && std::ranges::all_of(ports, awaits_manager);
  Finding finding{.id = "fabric-ports",
                  .status = status,
                  .summary = std::move(summary),
                  .step = await_manager ? Step::fix_setting : Step::reseat,
                  .action = await_manager
                                ? "The links are up but not configured: check the fabric's subnet manager."
                                : "Check the cable, the transceivers and the switch's port.",
                  .needs_host = true};
  if (!ports.empty()) finding.evidence.push_back({"ports", describe_ports(ports)});
  if (status == Status::warn)
    finding.action += " If the ports are spare, state the number in use with --expect.";
  return finding;
}

// Dual-port cards are often cabled on one port each.
bool has_one_port_up_per_card(const Rails& rails) {
  std::set<int> cards;
  const auto is_first_on_card = [&](const FabricPort* port) {
    return port->card && cards.insert(*port->card).second;
  };
  const auto is_idle_twin = [&](const FabricPort* port) {
    return port->state == "Down" && port->card && cards.contains(*port->card);
  };
  return std::ranges::all_of(rails.sound, is_first_on_card) && rails.unsound.size() == rails.sound.size() &&
         std::ranges::all_of(rails.unsound, is_idle_twin);
}

// Rails come in twos, fours and eights, so ports that would complete such a set are not spare.
Status judge_rail_count(const Rails& rails, const Inventory& inventory) {
  const std::size_t sound = rails.sound.size();
  const std::size_t all = sound + rails.unsound.size();
  // An adapter that has left the bus leaves no port behind.
  if (all == usual_rails - 1 && rails.unsound.empty() && inventory.gpus.size() != sound) return Status::warn;
  if (rails.unsound.empty() || has_one_port_up_per_card(rails)) return Status::pass;
  if (sound == usual_rails && rails.unsound.size() <= usual_rails / 2) return Status::pass;
  // A server's ordinary network ports can do RDMA too.
  if (rails.sound.front()->link_layer != "InfiniBand" && sound <= 2 && all <= 4) return Status::pass;
  const bool is_broken_set = !std::has_single_bit(sound) && all >= std::bit_ceil(sound);
  const bool has_port_per_gpu =
      inventory.lists_all_gpus && inventory.hidden_gpus.empty() && sound == inventory.gpus.size();
  return is_broken_set && !has_port_per_gpu ? Status::fail : Status::warn;
}

Finding judge_rails(const Rails& rails, Status status) {
  const std::size_t all = rails.sound.size() + rails.unsound.size();
  const std::string& layer = rails.sound.front()->link_layer;
  const std::string kind = layer.empty() ? "port" : layer + " port";
  Finding finding{.id = "fabric-ports", .status = Status::pass};
  if (status == Status::pass) {
    finding.summary = fmt::format("{} {} active{}.", count_of(rails.sound.size(), kind),
                                  rails.sound.size() == 1 ? "is" : "are", at_rate(rails.gbit_per_second));
    if (!rails.unsound.empty())
      finding.summary += fmt::format(" Taken as spare: {}.", describe_ports(rails.unsound));
  } else if (rails.unsound.empty()) {
    finding = port_trouble(
        status,
        fmt::format("Only {} are present, where {} is usual.", count_of(all, "like " + kind), usual_rails),
        {});
    finding.action =
        "Check that every adapter is on the PCI bus, or state the number of ports with --expect.";
  } else {
    finding = port_trouble(status,
                           fmt::format("Only {} of {} like {}s {} active{}: {}.", rails.sound.size(), all,
                                       kind, rails.sound.size() == 1 ? "is" : "are",
                                       at_rate(rails.gbit_per_second), describe_ports(rails.unsound)),
                           rails.unsound);
  }
  finding.evidence.push_back({"ports_active", static_cast<double>(rails.sound.size())});
  finding.evidence.push_back({"like_ports", static_cast<double>(all)});
  if (rails.gbit_per_second > 0) finding.evidence.push_back({"rate_gbit_per_second", rails.gbit_per_second});
  return finding;
}

// A whole group may be spare, but not when it outnumbers all that is up.
std::optional<Finding> judge_dead_group(const Platform& platform) {
  const auto active =
      static_cast<std::size_t>(std::ranges::count_if(platform.fabric_ports, &FabricPort::is_active));
  for (const PortGroup& group : group_like_ports(platform)) {
    if (std::ranges::any_of(group, &FabricPort::is_active)) continue;
    const bool is_infiniband = group.front()->link_layer == "InfiniBand";
    if (group.size() < active || (!is_infiniband && group.size() < usual_rails)) continue;
    // Ports that wait for a subnet manager are cabled, so they are not spare.
    const bool is_cabled =
        is_infiniband && group.size() >= usual_rails / 2 && std::ranges::all_of(group, awaits_manager);
    return port_trouble(is_cabled ? Status::fail : Status::warn,
                        fmt::format("No {} port of {} like ones is active: {}.", group.front()->link_layer,
                                    group.size(), describe_ports(group)),
                        group);
  }
  return std::nullopt;
}

// Nothing if the order is met.
std::optional<Finding> judge_against_order(const HealthQuestion& question, const Rails& rails) {
  const Capture& capture = question.capture;
  const auto& ports = capture.platform.fabric_ports;
  const double rate = question.expected.fabric_gbit_per_second.value_or(0);
  const int wanted =
      question.expected.fabric_ports.value_or(std::max(1, static_cast<int>(rails.sound.size())));
  PortGroup short_of_it;
  int meeting = 0;
  bool is_partial = std::ranges::any_of(
      capture.inputs, [](const Input& input) { return input.is_cut && input.format.starts_with("ib"); });
  for (const FabricPort& port : ports) {
    const bool is_unknown = port.unreadable || (port.is_active() && rate > 0 && !port.rate_gbit_per_second);
    is_partial = is_partial || is_unknown;
    if (is_unknown) continue;
    if (port.is_active() && port.rate_gbit_per_second.value().value_or(0) >= rate) {
      ++meeting;
    } else {
      short_of_it.push_back(&port);
    }
  }
  if (meeting >= wanted) return std::nullopt;
  // A paste may leave the ports out, and a container may be denied them.
  is_partial = is_partial ||
               (ports.empty() && (!capture.inputs.empty() || !capture.inventory.system.container.empty()));
  const std::string count = fmt::format("{} of the {} expected fabric ports are", meeting, wanted);
  if (is_partial) {
    return Finding{
        .id = "fabric-ports",
        .summary = fmt::format("{} seen active{}, but not all ports can be seen.", count, at_rate(rate))};
  }
  Finding finding = port_trouble(Status::fail,
                                 fmt::format("{} active{}{}.", count, at_rate(rate),
                                             short_of_it.empty() ? "" : ": " + describe_ports(short_of_it)),
                                 short_of_it);
  if (short_of_it.empty())
    finding.action = "Check that the adapters are on the PCI bus, and that their driver is loaded.";
  finding.evidence.push_back({"ports_active", static_cast<double>(meeting)});
  finding.evidence.push_back({"ports_expected", static_cast<double>(wanted)});
  return finding;
}

void report_unreadable_ports(const Platform& platform, Findings& findings) {
  std::vector<std::string> names;
  for (const FabricPort& port : platform.fabric_ports) {
    if (port.unreadable) names.push_back(name_of(port));
  }
  if (names.empty()) return;
  const std::string list = join(names, ", ");
  findings.push_back(
      {.id = "fabric-adapter",
       .status = Status::warn,
       .summary = fmt::format("The system lists {}, but could not read its state.", list),
       .evidence = {{"adapters", list}},
       .step = Step::inspect,
       .action = "Check again. If it stays so, look for the adapter's errors in the kernel log.",
       .needs_host = true});
}

}  // namespace

void check_fabric_ports(const HealthQuestion& question, Findings& findings) {
  const Capture& capture = question.capture;
  const Expectations& expected = question.expected;
  const Rails rails = find_rails(capture.platform);
  report_unreadable_ports(capture.platform, findings);
  if (expected.fabric_ports || expected.fabric_gbit_per_second) {
    if (auto finding = judge_against_order(question, rails)) {
      const bool is_decided = finding->status == Status::fail;
      findings.push_back(std::move(*finding));
      if (is_decided) return;
    }
  } else if (capture.inputs.empty() && capture.inventory.gpus.empty()) {
    // Its network alone does not make a machine without a GPU pass.
    return;
  }
  // Storage and management ports can make up the number while a rail is down.
  const bool rails_meet_order =
      expected.fabric_ports && std::cmp_greater_equal(rails.sound.size(), *expected.fabric_ports);
  const auto dead_group = rails_meet_order ? std::nullopt : judge_dead_group(capture.platform);
  if (dead_group) findings.push_back(*dead_group);
  if (!rails.sound.empty()) {
    const Status status = rails_meet_order ? Status::pass : judge_rail_count(rails, capture.inventory);
    if (status != Status::pass || !dead_group) findings.push_back(judge_rails(rails, status));
  } else if (!dead_group && !capture.platform.fabric_ports.empty()) {
    findings.push_back(
        {.id = "fabric-ports", .summary = "No fabric port is active, and none looks meant to be."});
  }
}

}  // namespace gpuscope
