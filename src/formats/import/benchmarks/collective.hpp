// Tells which collective a row of nccl-tests came from, since older logs do not name it.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

namespace gpuscope::benchmark_log {

struct CollectiveRow {
  double message_bytes = 0;
  double count = 0;
  std::string_view type;
  bool has_operation_column = false;
  bool reduces = false;
  bool has_root = false;
  double algorithm_gb_per_second = 0;
  double bus_gb_per_second = 0;
  // Of the out-of-place and the in-place run.
  bool is_checked = false;
  bool is_checked_in_place = false;
};

// The measurement ids that fit, the likeliest first. There is at least one.
std::vector<std::string_view> collectives_that_fit(const CollectiveRow& row, std::optional<int> listed_ranks);
// The id for a program's name, such as "all_reduce_perf_mpi".
std::optional<std::string_view> collective_of_program(std::string_view program);
// The listed number unless the row contradicts it, as in a shortened log; else what the row implies.
std::optional<int> ranks_of(std::string_view collective, const CollectiveRow& row,
                            std::optional<int> listed_ranks);

}  // namespace gpuscope::benchmark_log
