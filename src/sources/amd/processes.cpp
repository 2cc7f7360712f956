#include "sources/amd/processes.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace gpuscope {
namespace {

// ROCm's queues bypass the scheduler that counts engine time.
void mark_as_rocm(Process& process) {
  process.type = contains(process.type, "graphics") ? "compute+graphics" : "compute";
  process.busy_percent = Reason::unsupported;
}

}  // namespace

AmdProcesses::AmdProcesses(const os::Sysroot& root, KfdGpu kfd, bool is_apu)
    : root_(root),
      kfd_(std::move(kfd)),
      is_apu_(is_apu),
      sees_host_pids_(sees_host_pids(root)),
      kfd_names_(root, "/dev/kfd") {}

std::vector<Process> AmdProcesses::read(const OpenDevices& open, const DrmUsage& drm, Instant now) {
  const auto kfd_memory = read_kfd_memory(root_, kfd_);
  auto unlisted = kfd_memory.value_or(std::map<int, double>{});
  const std::set<int> kfd_holders = open.holders_of("/dev/kfd");

  std::vector<Process> processes;
  for (const DrmProcess& client : drm.processes) {
    Process process = is_apu_ ? client.with_system_memory() : client.process;
    const bool holds_kfd = kfd_holders.contains(process.pid);
    if (unlisted.contains(process.pid) && (sees_host_pids_ || holds_kfd)) {
      // The two count the same buffers.
      process.memory_bytes = std::max(process.memory_bytes.value().value_or(0), unlisted[process.pid]);
      unlisted.erase(process.pid);
      mark_as_rocm(process);
    } else if (holds_kfd && !client.has_run) {
      // ROCm opens every GPU. This process does not use this one, or KFD lists it under its id on the host.
      if (kfd_memory) continue;
      mark_as_rocm(process);
    }
    processes.push_back(std::move(process));
  }
  for (const auto& [pid, bytes] : unlisted) {
    kfd_names_.describe(processes.emplace_back(Process{.pid = pid, .type = "compute", .memory_bytes = bytes}),
                        now);
  }
  std::ranges::stable_sort(processes, {}, &Process::pid);
  return processes;
}

}  // namespace gpuscope
