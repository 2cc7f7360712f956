#include "formats/import/nvidia/query_tree.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"

namespace gpuscope::smi {

void QueryTree::begin_gpu(std::string_view address) {
  end_gpu();
  set_address(record_, address);
}

void QueryTree::end_gpu() {
  if (values_.empty() && record_.gpu.pci_address.empty()) return;
  decode_nvidia(values_, record_);
  record_.time = time_;
  if (record_.gpu.pci_address.empty()) record_.index = gpus_without_address_++;
  log_.add(std::exchange(record_, {}));
  values_ = FieldValues(vocabulary_);
}

void QueryTree::add_value(std::span<const std::string> path, std::string_view text) {
  const auto within = [&](std::string_view step) { return std::ranges::count(path, step) > 0; };
  // A vGPU's licence has a product name of its own.
  if (within("vgpusoftwarelicensedproduct")) return;
  if (path.back() == "timestamp") {
    end_gpu();
    time_ = parse_time(text);
  } else if (within("processes")) {
    add_process_value(path.back(), text);
  } else if (within("migdevice")) {
    add_mig_value(path, text);
  } else if (!read_machine_field(path.back(), text, log_.inventory())) {
    const FieldRows rows = vocabulary_.find_path(path);
    // What grep lets through has no line for each GPU, so a field that comes again is the next GPU's.
    if (record_.gpu.pci_address.empty() && values_.has(rows)) end_gpu();
    values_.set(rows, text);
  }
}

void QueryTree::add_process_value(std::string_view key, std::string_view text) {
  std::vector<Process>& processes = record_.sample.processes;
  record_.sample.processes_missing = key == "processes" && !text.empty() ? stated_reason(text) : std::nullopt;
  if (key == "gpuinstanceid") mig_instance_ = whole_number(text);
  if (const auto pid = whole_number(text); pid && (key == "processid" || key == "pid")) {
    processes.push_back({.pid = *pid, .mig_instance = std::exchange(mig_instance_, std::nullopt)});
  }
  if (processes.empty()) return;
  if (key == "type") processes.back().type = process_type(text);
  if (key == "name" || key == "processname") name_process(processes.back(), text);
  if (key == "usedgpumemory" || key == "usedmemory") processes.back().memory_bytes = mebibytes(text);
}

void QueryTree::add_mig_value(std::span<const std::string> path, std::string_view text) {
  std::vector<MigInstance>& instances = record_.sample.mig_instances;
  const std::string& key = path.back();
  if (key == "gpuinstanceid") instances.push_back({.gpu_instance = whole_number(text).value_or(0)});
  if (instances.empty()) return;
  if (key == "computeinstanceid") instances.back().compute_instance = whole_number(text).value_or(0);
  if (key == "multiprocessorcount") instances.back().sm_count = plain(text);
  if (path.size() < 2 || !path[path.size() - 2].ends_with("fbmemoryusage")) return;
  if (key == "total") instances.back().memory_total_bytes = mebibytes(text);
  if (key == "used") instances.back().memory_used_bytes = mebibytes(text);
}

Result<Imported> QueryTree::finish() {
  end_gpu();
  Inventory& inventory = log_.inventory();
  inventory.lists_all_gpus =
      inventory.attached_gpus && std::cmp_equal(*inventory.attached_gpus, inventory.gpus.size());
  return log_.finish("nvidia-smi");
}

}  // namespace gpuscope::smi
