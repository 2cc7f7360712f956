// PCIe errors, narrow PCIe links, and fabric links that flap.
#include <fmt/core.h>

#include "analysis/health/log/rules.hpp"
#include "base/text.hpp"

namespace gpuscope::klog {
namespace {

// A link corrects the odd error in normal use, and the kernel logs only a few a second.
constexpr double many_corrected_errors = 10;
// Azure's health checks reject a node at this many in a day.
constexpr double many_flaps = 5;

// The GPUs and fabric adapters that are at an address or behind it.
struct Dependants {
  std::vector<std::string> gpus;
  std::vector<std::string> adapters;
  bool is_complete = false;  // the PCIe tree is known, so none means none
};

Dependants dependants_of(const Capture& capture, const std::string& address) {
  Dependants found;
  const auto add = [&](bool is_gpu, const std::string& device) {
    auto& list = is_gpu ? found.gpus : found.adapters;
    if (std::ranges::none_of(list, [&](const auto& known) { return is_same_card(known, device); }))
      list.push_back(device);
  };
  for (const auto* gpus : {&capture.inventory.gpus, &capture.inventory.hidden_gpus}) {
    for (const Gpu& gpu : *gpus) {
      found.is_complete = found.is_complete || !gpu.pci_path.empty();
      if (is_same_card(gpu.pci_address, address) || std::ranges::count(gpu.pci_path, address) > 0)
        add(true, gpu.pci_address);
    }
  }
  for (const PciPath& path : capture.platform.pci_paths) {
    if (is_same_card(path.address, address) || std::ranges::count(path.hops, address, &PciHop::address) > 0)
      add(path.adapter.empty(), path.address);
  }
  for (const LoggedDevice& device : capture.kernel_log.devices) {
    if (is_same_card(device.pci_address, address) || (!address.empty() && device.bridge == address))
      add(device.is_gpu, device.pci_address);
  }
  return found;
}

double most_in_a_day(const std::vector<LogBurst>& bursts) {
  constexpr double day_seconds = 86400;
  double most = 0;
  for (const LogBurst& last : bursts) {
    double sum = 0;
    for (const LogBurst& burst : bursts) {
      // The oldest burst of a long log has taken in others, and may span more than a day by itself.
      const double end = last.last_age_seconds.value_or(0);
      if (burst.last_age_seconds.value_or(0) >= end &&
          burst.first_age_seconds.value_or(0) - end <= day_seconds)
        sum += burst.count;
    }
    most = std::max(most, sum);
  }
  return most;
}

}  // namespace

std::optional<Ruling> rule_on_aer(const Case& c) {
  const KernelEvent& event = c.event;
  const Dependants behind = dependants_of(c.question.capture, event.device);
  const bool is_fatal = event.severity == LogSeverity::fatal;
  const bool is_corrected = event.severity == LogSeverity::corrected;
  Ruling ruling{.id = "log-pcie-errors",
                .status = is_fatal ? Status::fail : Status::warn,
                .step = Step::reseat,
                .what = fmt::format("PCIe had {} error at {}",
                                    is_fatal       ? "a fatal"
                                    : is_corrected ? "a corrected"
                                                   : "an uncorrected",
                                    event.device),
                .action = "Reseat the card and its riser or cable. If the errors go on, try another slot."};
  if (behind.gpus.size() == 1) {
    ruling.subject = behind.gpus.front();
  } else if (!behind.gpus.empty()) {
    ruling.what += ", which serves the GPUs at " + join(behind.gpus, ", ");
  } else if (!behind.adapters.empty()) {
    ruling.what += ", on the way to the network adapter at " + join(behind.adapters, ", ");
  } else {
    ruling.id = "log-other-pcie-errors";
    ruling.status = is_fatal || !behind.is_complete ? Status::warn : Status::pass;
    ruling.step = ruling.status == Status::warn ? Step::inspect : Step::none;
    ruling.what += behind.is_complete ? ", which serves no GPU or fabric adapter" : "";
    ruling.action = "See with `lspci -tv` what is behind that address, and reseat it if the errors go on.";
  }
  if (is_corrected && c.count() < many_corrected_errors) {
    ruling.status = Status::pass;
    ruling.step = Step::none;
    ruling.action = "A few corrected errors are normal; check again under load.";
  }
  return ruling;
}

std::optional<Ruling> rule_on_limited_link(const Case& c) {
  const Capture& capture = c.question.capture;
  const KernelEvent& event = c.event;
  const Dependants behind = dependants_of(capture, event.device);
  const auto is_it = [&](const std::string& address) { return is_same_card(address, event.device); };
  const bool is_gpu = std::ranges::any_of(behind.gpus, is_it);
  if (!is_gpu && std::ranges::none_of(behind.adapters, is_it)) return std::nullopt;
  // An idle GPU slows its link, and so does a slot of an older generation.
  if (event.detail != "width" || !event.ended_by.empty()) return std::nullopt;
  // Where the link itself was read, the checks of the PCIe tree know more than this line.
  const bool was_read = std::ranges::any_of(capture.platform.pci_paths, [&](const PciPath& path) {
    return is_it(path.address) && !path.hops.empty() && path.hops.back().width;
  });
  if (was_read) return std::nullopt;
  return Ruling{.id = "log-pcie-width",
                .step = Step::reseat,
                .what = fmt::format("the {} at {} came up with fewer PCIe lanes than it has",
                                    is_gpu ? "GPU" : "network adapter", event.device),
                .action = "If `lspci -vv` shows that its slot has all the lanes, reseat the card.",
                .subject = is_gpu ? event.device : ""};
}

std::optional<Ruling> rule_on_link_down(const Case& c) {
  const KernelEvent& event = c.event;
  const double flaps = most_in_a_day(c.bursts);
  // A link also goes down once whenever it is configured.
  if (flaps < many_flaps) return std::nullopt;
  const bool is_timed = c.bursts.front().last_age_seconds.has_value();
  // An Ethernet port may be one that no job uses.
  const bool is_certain = is_timed && event.device.starts_with("ib");
  return Ruling{.id = "log-link-flaps",
                .status = is_certain ? Status::fail : Status::warn,
                .step = Step::reseat,
                .what = fmt::format("the link of {} went down {} times{}", event.device, format_number(flaps),
                                    is_timed ? " within a day" : ""),
                .action =
                    "If jobs use this port, clean and reseat its cable and transceivers at both ends, and "
                    "replace them if it goes on.",
                .subject = event.device};
}

}  // namespace gpuscope::klog
