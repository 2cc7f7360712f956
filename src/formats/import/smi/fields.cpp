#include "formats/import/smi/fields.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "model/pci_address.hpp"

namespace gpuscope::smi {
namespace {

Reading merged(Reading above, Reading value, Field::Merge merge) {
  if (merge == Field::Merge::replace) return value.otherwise(above);
  if (above && value) return merge == Field::Merge::most ? std::max(*above, *value) : *above + *value;
  if (merge == Field::Merge::most) return value.otherwise(above);
  if (merge == Field::Merge::add_to_known) return above;
  // With a part unread, errors that were counted are still errors, but a sum of 0 proves nothing.
  if (value) return *value > 0 ? value : above;
  return is_trouble(value.reason()) && above.value().value_or(0) == 0 ? value : above;
}

// Any field may hold news of the whole GPU in place of its value.
void note_gpu_state(GpuSample& sample, Reason reason, std::string_view text) {
  if (reason == Reason::lost) {
    sample.unavailable = Reason::lost;
    sample.note = "The driver says that the GPU is lost.";
  }
  if (reason != Reason::failed) return;
  const std::string words = lowercase(text);
  Reading& action = sample.readings["recovery_action"];
  if (contains(words, "requires reset")) action = merged(action, 1, Field::Merge::most);
  if (contains(words, "corrupted")) sample.readings["inforom_corrupt"] = 1;
}

}  // namespace

void set_index(GpuRecord& record, std::string_view text) {
  record.index = whole_number(text);
}

void set_time(GpuRecord& record, std::string_view text) {
  record.time = parse_time(text);
}

void set_address(GpuRecord& record, std::string_view text) {
  if (const auto address = parse_pci_address(text)) record.gpu.pci_address = *address;
}

std::string name_key(std::string_view name) {
  std::string key = lowercase(name);
  std::erase_if(key, [](char c) { return !is_digit(c) && (c < 'a' || c > 'z') && c != '/' && c != '%'; });
  // Driver 535 renamed throttle reasons to event reasons wherever they occur.
  constexpr std::string_view old_name = "throttlereason";
  if (const std::size_t at = key.find(old_name); at != std::string::npos) {
    key.replace(at, old_name.size(), "eventreason");
  }
  return key;
}

Vocabulary::Vocabulary(std::span<const Field> fields, std::size_t layout) : fields_(fields) {
  for (std::size_t row = 0; row < fields.size(); ++row) {
    for (const std::string_view name : split(fields[row].names.at(layout), '|')) {
      if (!name.empty()) rows_[name_key(name)].push_back(row);
    }
  }
}

FieldRows Vocabulary::find(std::string_view name) const {
  const auto found = rows_.find(name_key(name));
  return found == rows_.end() ? FieldRows{} : found->second;
}

FieldRows Vocabulary::find_path(std::span<const std::string> path) const {
  constexpr std::size_t longest_name = 3;
  for (std::size_t steps = std::min(path.size(), longest_name); steps > 0; --steps) {
    if (const auto found = rows_.find(join(path.last(steps), "/")); found != rows_.end())
      return found->second;
  }
  return {};
}

void FieldValues::set(FieldRows rows, std::string_view text) {
  for (const std::size_t row : rows) values_[row] = trim(text);
}

void FieldValues::decode(GpuRecord& record) const {
  for (const auto& [row, text] : values_) {
    const Field& field = fields_[row];
    const auto reason = stated_reason(text);
    if (field.metric) {
      record.printed.set(field.metric->index());
      Reading& reading = record.sample.readings[*field.metric];
      reading = merged(reading, reason ? Reading(*reason) : field.decode(text), field.merge);
    } else if (!reason && field.text != nullptr) {
      record.gpu.*field.text = text;
    } else if (!reason) {
      field.set(record, text);
    }
    if (reason) note_gpu_state(record.sample, *reason, text);
  }
}

}  // namespace gpuscope::smi
