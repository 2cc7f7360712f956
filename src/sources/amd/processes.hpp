// The processes of an amdgpu GPU: those of DRM fdinfo and those of KFD, each listed once.
#pragma once

#include <vector>

#include "sources/amd/kfd.hpp"
#include "sources/drm/clients.hpp"
#include "sources/host/process_names.hpp"

namespace gpuscope {

class AmdProcesses {
 public:
  AmdProcesses(const os::Sysroot& root, KfdGpu kfd, bool is_apu);

  // In order of process id.
  std::vector<Process> read(const OpenDevices& open, const DrmUsage& drm, Instant now);

 private:
  os::Sysroot root_;
  KfdGpu kfd_;
  bool is_apu_;
  bool sees_host_pids_;
  ProcessNames kfd_names_;
};

}  // namespace gpuscope
