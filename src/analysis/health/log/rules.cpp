#include "analysis/health/log/rules.hpp"

namespace gpuscope::klog {

double Case::count() const {
  double sum = 0;
  for (const LogBurst& burst : bursts) sum += burst.count;
  return sum;
}

bool is_same_card(std::string_view left, std::string_view right) {
  return !left.empty() && left.substr(0, left.find('.')) == right.substr(0, right.find('.'));
}

const Gpu* find_card(const std::vector<Gpu>& gpus, std::string_view address) {
  // A partitioned GPU is several functions of one card.
  auto found = std::ranges::find(gpus, address, &Gpu::pci_address);
  if (found == gpus.end())
    found =
        std::ranges::find_if(gpus, [&](const Gpu& gpu) { return is_same_card(gpu.pci_address, address); });
  return found == gpus.end() || address.empty() ? nullptr : &*found;
}

std::optional<Duration> window_of(const HealthQuestion& question) {
  // NVIDIA's driver logs no reset, so without a window a fault that was cured would fail until a reboot.
  if (!question.since && question.capture.kernel_log.is_live) return std::chrono::hours(24);
  return question.since;
}

}  // namespace gpuscope::klog
