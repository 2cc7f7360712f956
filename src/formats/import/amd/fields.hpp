// The fields of AMD's two tools, under their names in each layout.
#pragma once

#include <map>
#include <string_view>

#include "formats/import/smi/fields.hpp"
#include "formats/import/smi/machine_log.hpp"

namespace gpuscope::smi {

enum class AmdLayout {
  tree,     // amd-smi's static, metric and list, as text or JSON
  columns,  // amd-smi's CSV and its monitor
  labels,   // rocm-smi
};

const Vocabulary& amd_vocabulary(AmdLayout layout);

// One run of a tool. rocm-smi goes through the GPUs once for each subject, so none is whole before the end.
class AmdRun {
 public:
  void set(int index, FieldRows rows, std::string_view text);
  void set(int index, AmdLayout layout, std::string_view name, std::string_view text) {
    set(index, amd_vocabulary(layout).find(name), text);
  }
  // Adds its GPUs to the log, and is then ready for the next run.
  void end(MachineLog& log);

 private:
  std::map<int, FieldValues> gpus_;
};

// Takes a version of the driver or of ROCm, and leaves what is not one.
void set_version(std::string& version, std::string_view text);
// Both tools list every GPU unless told to list one.
Result<Imported> finish_amd(MachineLog& log, std::string_view tool);

}  // namespace gpuscope::smi
