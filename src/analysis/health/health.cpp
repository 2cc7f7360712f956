#include "analysis/health/health.hpp"

#include "analysis/health/checks.hpp"

namespace gpuscope {

Findings judge_health(const HealthQuestion& question) {
  // clang-format off
  const std::initializer_list<Check*> checks{
      // The GPUs

      // The platform

      // The kernel log

      // Benchmarks and diagnostics

  };
  // clang-format on
  Findings findings;
  for (Check* check : checks) check(question, findings);
  return findings;
}

}  // namespace gpuscope
