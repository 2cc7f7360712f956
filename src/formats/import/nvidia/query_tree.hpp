// The tree that `nvidia-smi -q` prints as indented text, and `-q -x` as XML.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "formats/import/nvidia/fields.hpp"
#include "formats/import/smi/machine_log.hpp"

namespace gpuscope::smi {

class QueryTree {
 public:
  explicit QueryTree(NvidiaLayout layout) : vocabulary_(nvidia_vocabulary(layout)), values_(vocabulary_) {}

  void begin_gpu(std::string_view address);
  // The path is of name keys, and begins below the GPU.
  void add_value(std::span<const std::string> path, std::string_view text);
  void mark_cut() { log_.mark_cut(); }
  Result<Imported> finish();

 private:
  void end_gpu();
  void add_process_value(std::string_view key, std::string_view text);
  void add_mig_value(std::span<const std::string> path, std::string_view text);

  const Vocabulary& vocabulary_;
  MachineLog log_{Vendor::nvidia};
  std::optional<Timestamp> time_;
  GpuRecord record_;
  FieldValues values_;
  std::optional<int> mig_instance_;  // it comes before its process's id
  int gpus_without_address_ = 0;
};

}  // namespace gpuscope::smi
