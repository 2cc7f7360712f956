// Gathers a tool's records of single GPUs into one machine and its snapshots.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "formats/import/format.hpp"
#include "formats/import/smi/fields.hpp"

namespace gpuscope::smi {

class MachineLog {
 public:
  explicit MachineLog(Vendor vendor) : vendor_(vendor) {}

  // A GPU that the present snapshot already has begins the next one. A paste may hold several narrow queries,
  // so the GPU keeps the readings that the record does not mention.
  void add(GpuRecord record);
  // For lists of processes, where a GPU comes once for each. A process that it already has begins the next.
  void add_process(GpuRecord record, Process process);

  Inventory& inventory() { return imported_.capture.inventory; }
  void mark_cut() { imported_.is_cut = true; }
  // Whether the output is whole and its GPUs are numbered from 0 without a gap.
  bool is_numbered_throughout() const;
  bool lists_processes() const { return lists_processes_; }
  // Fails with "<tool>'s output describes no GPU" where there is nothing to show.
  Result<Imported> finish(std::string_view tool);

 private:
  std::optional<std::size_t> place_of(const GpuRecord& record);
  void store_snapshot();

  Vendor vendor_;
  Imported imported_;
  std::vector<Snapshot> stored_;
  std::optional<Timestamp> time_;
  std::vector<std::optional<GpuSample>> present_;  // parallel to the inventory's GPUs
  std::size_t snapshots_seen_ = 0;
  std::size_t stride_ = 1;
  std::size_t previous_gpu_count_ = 0;
  bool lists_processes_ = false;
  bool has_too_many_gpus_ = false;
};

// From the path or command line that the tool shows, and its letters for the kind: "C", "G", "C+G".
void name_process(Process& process, std::string_view command);
std::string process_type(std::string_view letters);

}  // namespace gpuscope::smi
