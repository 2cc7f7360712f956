// The matrices of `nvidia-smi topo -m` and `topo -p2p`.
#include <algorithm>
#include <numeric>

#include <fmt/core.h>

#include "base/text.hpp"
#include "formats/import/format.hpp"
#include "formats/import/smi/machine_log.hpp"

namespace gpuscope {
namespace smi {
namespace {

constexpr int most_links_of_a_gpu = 18;
constexpr int most_links_in_a_cell = 72;

std::optional<int> gpu_label(std::string_view word) {
  return word.starts_with("GPU") ? whole_number(word.substr(3)) : std::nullopt;
}

// "GPU0  GPU1  NIC0  CPU Affinity  NUMA Affinity"
bool is_matrix_header(std::string_view line) {
  if (!trim(line).starts_with("GPU0")) return false;
  const auto words = split_words(line);
  return words.size() >= 2 && words[0] == "GPU0" && (words[1] == "GPU1" || contains(line, "CPU Affinity"));
}

struct MatrixRow {
  Gpu gpu;
  std::vector<int> links;  // to each GPU that it has NVLinks to
  int peers_reached = 0;
  int peers_refused = 0;

  int total_links() const { return std::accumulate(links.begin(), links.end(), 0); }
};

bool is_connection(std::string_view word) {
  return !is_digit(word.front()) && word != "N/A";
}

MatrixRow matrix_row(std::span<const std::string_view> words, std::size_t gpu_count) {
  MatrixRow row{.gpu = {.index = *gpu_label(words[0])}};
  for (const std::string_view cell : words.subspan(1, gpu_count)) {
    const auto links = cell.starts_with("NV") ? whole_number(cell.substr(2)) : std::nullopt;
    if (links && *links <= most_links_in_a_cell) row.links.push_back(*links);
    row.peers_reached += cell == "OK" ? 1 : 0;
    row.peers_refused += cell.ends_with("NS") || cell == "DR" ? 1 : 0;
  }
  // The NICs' columns come next, and then the CPUs and their NUMA node.
  const auto cpus = std::find_if_not(words.begin() + 1, words.end(), is_connection);
  if (cpus != words.end() && *cpus != "N/A") row.gpu.cpu_affinity = *cpus;
  if (words.end() - cpus >= 2) row.gpu.numa_node = whole_number(cpus[1]);
  return row;
}

// Through switches, every pair shows all the links of the GPU that has fewer. Wired directly, a GPU's links
// are shared out among its peers, and those that a container hides take theirs with them.
void count_links(MatrixRow& row, bool is_switched, std::size_t gpu_count, Readings& readings) {
  const int links = !is_switched ? row.total_links() : row.links.empty() ? 0 : std::ranges::max(row.links);
  // The matrix has no addresses, so a GPU at the other end is unknown.
  row.gpu.nvlink_peers.assign(static_cast<std::size_t>(links), is_switched ? "switch" : "");
  const bool sees_all_peers = links >= 12 || (gpu_count >= 4 && links > 0);
  if (is_switched || sees_all_peers) readings["nvlink_links_active"] = links;
}

void store_matrix(std::vector<MatrixRow>& rows, std::size_t gpu_count, MachineLog& log) {
  const bool is_switched =
      std::ranges::any_of(rows, [](const MatrixRow& row) { return row.total_links() > most_links_of_a_gpu; });
  int reached = 0;
  int refused = 0;
  for (MatrixRow& row : rows) {
    GpuRecord record{.index = row.gpu.index};
    count_links(row, is_switched, gpu_count, record.sample.readings);
    record.gpu = std::move(row.gpu);
    log.add(std::move(record));
    reached += row.peers_reached;
    refused += row.peers_refused;
  }
  if (refused > 0) {
    log.inventory().notes.push_back(fmt::format(
        "Peer access is supported in {} of {} directions between GPUs.", reached, reached + refused));
  }
  if (rows.size() < gpu_count) log.mark_cut();
  rows.clear();
}

Result<Imported> read_topology(Lines lines) {
  MachineLog log(Vendor::nvidia);
  std::vector<MatrixRow> rows;
  std::size_t gpu_count = 0;
  std::size_t words_above = 0;
  for (const std::string_view& line : lines) {
    const auto words = split_words(line);
    if (is_matrix_header(line)) {
      store_matrix(rows, gpu_count, log);
      gpu_count = static_cast<std::size_t>(
          std::ranges::count_if(words, [](auto word) { return gpu_label(word).has_value(); }));
      log.inventory().attached_gpus = static_cast<int>(gpu_count);
      words_above = 0;
    } else if (words.size() > gpu_count && rows.size() < gpu_count && gpu_label(words[0])) {
      // A whole row of NVLinks goes on with the CPUs.
      const bool is_cut =
          &line == &lines.back() && (words.size() < words_above || words.back().starts_with("NV"));
      if (!is_cut) rows.push_back(matrix_row(words, gpu_count));
      words_above = words.size();
    }
  }
  store_matrix(rows, gpu_count, log);
  log.inventory().lists_all_gpus = log.is_numbered_throughout();
  return log.finish("nvidia-smi topo");
}

}  // namespace
}  // namespace smi

extern const ImportFormat nvidia_smi_topology_format{"nvidia-smi topo", smi::is_matrix_header,
                                                     smi::read_topology};

}  // namespace gpuscope
