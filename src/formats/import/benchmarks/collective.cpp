#include "formats/import/benchmarks/collective.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.hpp"
#include "formats/import/benchmarks/logs.hpp"

namespace gpuscope::benchmark_log {
namespace {

struct Collective {
  std::string_view program;
  std::string_view id;
  // Bus bandwidth is the algorithm's times passes * (n - 1) / n, or with no passes the same.
  double passes;
};

// A name comes before any that is part of it.
constexpr auto collectives = std::to_array<Collective>({
    {"all_reduce", "all-reduce", 2},
    {"all_gather", "all-gather", 1},
    {"reduce_scatter", "reduce-scatter", 1},
    {"alltoallv", "all-to-all-v", 1},
    {"alltoall", "all-to-all", 1},
    {"hypercube", "hypercube", 1},
    {"gather", "gather", 1},
    {"scatter", "scatter", 1},
    {"broadcast", "broadcast", 0},
    {"reduce", "reduce", 0},
    {"sendrecv", "send-receive", 0},
});

constexpr double rounding_gb_per_second = 0.005;
constexpr double most_ranks = 1e6;

double element_bytes(std::string_view type) {
  if (contains_any(type, {"double", "64"})) return 8;
  if (contains_any(type, {"half", "16"})) return 2;
  return contains(type, "8") ? 1 : 4;
}

// Collectives that split their buffer among the ranks count the elements of one share.
double shares_of(const CollectiveRow& row) {
  return row.count > 0 ? std::round(row.message_bytes / row.count / element_bytes(row.type)) : 1;
}

bool ratio_fits(const CollectiveRow& row, double ratio) {
  const double slack = (1.01 + ratio) * rounding_gb_per_second;
  return std::abs(row.algorithm_gb_per_second * ratio - row.bus_gb_per_second) <= slack;
}

}  // namespace

std::vector<std::string_view> collectives_that_fit(const CollectiveRow& row,
                                                   std::optional<int> listed_ranks) {
  const bool is_split = shares_of(row) > 1;
  // All-to-all and send-receive have no in-place form, so they never check it.
  const bool lacks_in_place = row.is_checked && !row.is_checked_in_place;
  if (row.has_root) {
    if (row.reduces) return {"reduce"};
    if (is_split || !ratio_fits(row, 1)) return {"gather", "scatter"};
    return {"broadcast"};
  }
  if (is_split && row.reduces) return {"reduce-scatter"};
  if (!is_split && ratio_fits(row, 1)) {
    if (!row.reduces || lacks_in_place) return {"send-receive"};
    if (row.is_checked || row.algorithm_gb_per_second == 0) return {"all-reduce"};
    if (listed_ranks.value_or(2) != 2) return {"send-receive"};
    return {"all-reduce", "send-receive"};
  }
  if (row.reduces) {
    if (row.bus_gb_per_second > row.algorithm_gb_per_second) return {"all-reduce"};
    const double ranks = listed_ranks.value_or(1);
    if (row.bus_gb_per_second == 0) return {"all-reduce", "reduce-scatter"};
    return {!listed_ranks || ratio_fits(row, (ranks - 1) / ranks) ? "reduce-scatter" : "all-reduce"};
  }
  if (lacks_in_place) return {"all-to-all"};
  if (row.is_checked || !row.has_operation_column) return {"all-gather"};
  return {"all-gather", "all-to-all"};
}

std::optional<std::string_view> collective_of_program(std::string_view program) {
  for (const Collective& collective : collectives) {
    if (contains(program, collective.program)) return collective.id;
  }
  return std::nullopt;
}

std::optional<int> ranks_of(std::string_view collective, const CollectiveRow& row,
                            std::optional<int> listed_ranks) {
  const double passes = std::ranges::find(collectives, collective, &Collective::id)->passes;
  if (passes == 0) return listed_ranks;
  const auto fits = [&](double ranks) { return ratio_fits(row, passes * (ranks - 1) / ranks); };
  if (listed_ranks) {
    const double listed = *listed_ranks;
    const bool implies_more =
        row.bus_gb_per_second > row.algorithm_gb_per_second * passes * (listed - 1) / listed;
    if (fits(listed) || !implies_more) return listed_ranks;
  }
  if (const double shares = shares_of(row); shares > 1 && shares < most_ranks) {
    return static_cast<int>(shares);
  }
  const double ranks = std::round(passes / (passes - row.bus_gb_per_second / row.algorithm_gb_per_second));
  // Two decimals cannot tell large neighbouring numbers apart.
  const bool is_sure =
      ranks >= 1 && ranks < most_ranks && fits(ranks) && !fits(ranks + 1) && (ranks == 1 || !fits(ranks - 1));
  return is_sure ? std::optional(static_cast<int>(ranks)) : std::nullopt;
}

}  // namespace gpuscope::benchmark_log
