// Xids and SXids.
#include <fmt/core.h>

#include "analysis/health/log/rules.hpp"
#include "base/text.hpp"

namespace gpuscope::klog {

std::optional<Ruling> rule_on_xid(const Case& c) {
  const KernelEvent& event = c.event;
  const auto known = c.xids.find(event.code);
  const XidMeaning meaning =
      known != c.xids.end()
          ? known->second
          : XidMeaning{.step = Step::inspect,
                       .meaning = "the driver reported an error that gpuscope does not know",
                       .action = "Look the code up in NVIDIA's Xid catalogue."};
  Ruling ruling{.id = "xid",
                .status = meaning.status,
                .step = meaning.step,
                .what = fmt::format("{} (Xid {})", meaning.meaning, event.code),
                .action = std::string(meaning.action),
                .subject = event.device,
                .is_lasting = meaning.is_lasting};
  if (c.question.expected.ignored_xids.contains(event.code)) {
    return Ruling{.id = "xid",
                  .status = Status::pass,
                  .what = fmt::format("the expectations ignore Xid {}", event.code),
                  .subject = event.device,
                  .is_follow_on = true};
  }
  if (is_nvlink5_xid(event.code) && event.severity != LogSeverity::fatal) {
    const bool is_stated = event.severity == LogSeverity::non_fatal;
    ruling.status = is_stated ? Status::pass : Status::warn;
    ruling.step = is_stated ? Step::none : Step::inspect;
    ruling.what = fmt::format("{} (Xid {}{})", meaning.meaning, event.code, is_stated ? ", non-fatal" : "");
    ruling.action =
        is_stated ? "Watch the link's error counters." : "Read whether the whole line says Fatal.";
  }
  if (event.code == xid_recovery_action) {
    ruling.is_follow_on = true;
    if (event.detail.empty()) {
      ruling.status = Status::warn;
    } else {
      ruling.what = fmt::format("{} (Xid {}: {})", meaning.meaning, event.code, event.detail);
    }
    if (contains(event.detail, "Reboot")) {
      ruling.step = Step::reboot;
      ruling.action = "Drain the node and reboot it.";
    }
  }
  return ruling;
}

std::optional<Ruling> rule_on_sxid(const Case& c) {
  const KernelEvent& event = c.event;
  const auto is_its_headline = [&](const KernelEvent& other) {
    return other.kind == LogKind::sxid && other.severity != LogSeverity::unstated &&
           other.code == event.code && other.device == event.device;
  };
  const bool is_detail = event.severity == LogSeverity::unstated;
  if (is_detail && std::ranges::any_of(c.question.capture.kernel_log.events, is_its_headline))
    return std::nullopt;
  const bool is_fatal = event.severity == LogSeverity::fatal;
  return Ruling{
      .id = "sxid",
      .status = is_fatal ? Status::fail : Status::warn,
      .step = is_fatal ? Step::inspect : Step::wait,
      .what = fmt::format("the NVSwitch{}{} had {} error (SXid {})", event.device.empty() ? "" : " at ",
                          event.device,
                          is_fatal    ? "a fatal"
                          : is_detail ? "an"
                                      : "a non-fatal",
                          event.code),
      .action = is_fatal ? "Stop all GPU work, reset the GPUs and switches together or reboot, and restart "
                           "Fabric Manager. If a GPU failed just before, it is the likely cause; otherwise "
                           "have the baseboard inspected."
                         : "If it repeats or jobs fail, send the log to the vendor.",
      .is_follow_on = is_detail};
}

}  // namespace gpuscope::klog
