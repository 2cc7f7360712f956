// A vendor's tools print the same fields under several names. One table says what each field means, and every
// reader of that vendor looks its names up there.
#pragma once

#include <array>
#include <bitset>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/import/smi/values.hpp"
#include "model/inventory.hpp"
#include "model/snapshot.hpp"

namespace gpuscope::smi {

// What a tool said of one GPU at one moment.
struct GpuRecord {
  std::optional<int> index;
  std::optional<Timestamp> time;
  Gpu gpu;
  GpuSample sample{.processes_missing = Reason::unsupported};
  // The metrics that the tool printed, if only as "N/A".
  std::bitset<catalogue.size()> printed;
};

struct Field {
  // For each of the vendor's layouts, the field's names, with "|" between them. In a tree, a name is the last
  // steps of a path, with "/" between them.
  using Names = std::array<std::string_view, 3>;
  // How the value joins that of the rows above it for the same metric.
  enum class Merge {
    replace,
    add,           // a part of a sum, whose last part in the output stands above it
    add_to_known,  // a part that says nothing without the others
    most,
  };

  Names names;
  std::optional<Metric> metric;
  Reading (*decode)(std::string_view) = plain;
  Merge merge = Merge::replace;
  // In place of a metric. Neither sees text such as "N/A".
  std::string Gpu::* text = nullptr;
  void (*set)(GpuRecord&, std::string_view) = nullptr;
};

constexpr Field metric_field(Metric metric, Field::Names names, Reading (*decode)(std::string_view) = plain,
                             Field::Merge merge = Field::Merge::replace) {
  return {.names = names, .metric = metric, .decode = decode, .merge = merge};
}

constexpr Field text_field(std::string Gpu::* text, Field::Names names) {
  return {.names = names, .text = text};
}

constexpr Field other_field(void (*set)(GpuRecord&, std::string_view), Field::Names names) {
  return {.names = names, .set = set};
}

void set_index(GpuRecord& record, std::string_view text);
void set_time(GpuRecord& record, std::string_view text);
void set_address(GpuRecord& record, std::string_view text);

// Names change their case and punctuation between versions, so they are compared without: "gputlimittemp".
std::string name_key(std::string_view name);

// The rows of a table that one name fills; none for a name that is not known.
using FieldRows = std::span<const std::size_t>;

// The names that one layout has for a table's fields.
class Vocabulary {
 public:
  Vocabulary(std::span<const Field> fields, std::size_t layout);

  FieldRows find(std::string_view name) const;
  // By the longest end of the path that is known. Its steps are name keys.
  FieldRows find_path(std::span<const std::string> path) const;
  std::span<const Field> fields() const { return fields_; }

 private:
  std::span<const Field> fields_;
  std::map<std::string, std::vector<std::size_t>> rows_;
};

// Collects one GPU's values in any order, and decodes them in the table's.
class FieldValues {
 public:
  explicit FieldValues(const Vocabulary& vocabulary) : fields_(vocabulary.fields()) {}

  void set(FieldRows rows, std::string_view text);
  bool has(FieldRows rows) const { return !rows.empty() && values_.contains(rows.front()); }
  bool empty() const { return values_.empty(); }
  void decode(GpuRecord& record) const;

 private:
  std::span<const Field> fields_;
  std::map<std::size_t, std::string> values_;
};

}  // namespace gpuscope::smi
