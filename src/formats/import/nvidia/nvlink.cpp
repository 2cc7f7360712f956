// `nvidia-smi nvlink -s` and `-e`, and `nvidia-smi -L`, whose lines are their headings.
#include <algorithm>

#include "base/text.hpp"
#include "formats/import/format.hpp"
#include "formats/import/smi/machine_log.hpp"
#include "model/specs.hpp"

namespace gpuscope {
namespace smi {
namespace {

constexpr std::string_view uuid_label = " (UUID: ";

// "GPU 0: NVIDIA A100-SXM4-80GB (UUID: GPU-370e...)"
bool is_listed_gpu(std::string_view line) {
  const std::string_view text = trim(line);
  return text.starts_with("GPU ") && text.ends_with(')') && contains(text, uuid_label) &&
         whole_number(text.substr(4, text.find(':') - 4)) && text.find(':') < text.find(uuid_label);
}

struct LinkedGpu {
  GpuRecord record;
  double links = 0;
  double active = 0;
};

LinkedGpu listed_gpu(std::string_view text) {
  const std::size_t colon = text.find(':');
  const std::size_t label = text.find(uuid_label);
  const std::string_view uuid = text.substr(label + uuid_label.size());
  return {.record = {.index = whole_number(text.substr(4, colon - 4)),
                     .gpu = {.name = std::string(trim(text.substr(colon + 1, label - colon - 1))),
                             .uuid = std::string(uuid.substr(0, uuid.size() - 1))}}};
}

void add_link_counter(std::string_view name, std::string_view text, Readings& readings) {
  const std::string key = name_key(name);
  const bool is_error = key.ends_with("errors") && (contains(key, "crc") || key == "replayerrors");
  if (!is_error && key != "recoveryerrors" && key != "totallinkrecoveryevents") return;
  Reading& sum = is_error ? readings["nvlink_errors"] : readings["nvlink_recoveries"];
  const Reading count = plain(text);
  sum = sum && count ? Reading(*sum + *count) : sum.otherwise(count);
}

// What follows "Link 3:": "25 GB/s", "<inactive>" or "CRC Errors: 0". False if it was cut.
bool add_link_line(std::string_view text, LinkedGpu& gpu) {
  if (const auto counter = split_pair(text, ':')) {
    add_link_counter(counter->key, counter->value, gpu.record.sample.readings);
    return !counter->value.empty();
  }
  const bool has_speed = text.ends_with(" GB/s");
  if (!has_speed && text != "<inactive>") return false;
  gpu.links += 1;
  gpu.active += has_speed && parse_number(text.substr(0, text.find(' '))).value_or(0) > 0 ? 1 : 0;
  return true;
}

// A link that is down has a line too, so the last GPU having fewer lines means that the text is cut.
bool lacks_link_lines(std::span<const LinkedGpu> gpus) {
  const LinkedGpu& last = gpus.back();
  const Readings& readings = last.record.sample.readings;
  if (readings["nvlink_links_active"] || readings["nvlink_errors"]) return false;
  if (gpus.size() > 1) {
    const LinkedGpu& above = gpus[gpus.size() - 2];
    if (above.record.index < last.record.index && above.record.gpu.name == last.record.gpu.name) {
      return last.links < above.links;
    }
  }
  Gpu model = last.record.gpu;
  model.vendor = Vendor::nvidia;
  const auto spec = find_spec(model);
  return last.links > 0 && spec && last.links < spec->nvlink_links.value_or(0) &&
         std::ranges::count(spec->unverified, "nvlink_links") == 0;
}

Result<Imported> read_nvlink(Lines lines) {
  MachineLog log(Vendor::nvidia);
  std::vector<LinkedGpu> gpus;
  const auto store = [&](LinkedGpu& gpu) {
    if (gpu.links > 0) {
      gpu.record.sample.readings["nvlink_links"] = gpu.links;
      gpu.record.sample.readings["nvlink_links_active"] = gpu.active;
    }
    log.add(std::move(gpu.record));
  };
  for (const std::string_view& line : lines) {
    const std::string_view text = trim(line);
    if (is_listed_gpu(text)) {
      // Only the last two are compared.
      if (gpus.size() == 2) {
        store(gpus.front());
        gpus.erase(gpus.begin());
      }
      gpus.push_back(listed_gpu(text));
    } else if (gpus.empty()) {
      continue;
    } else if (contains(lowercase(text), "all links are inactive")) {
      gpus.back().record.sample.readings["nvlink_links_active"] = 0;
    } else if (const auto link = split_pair(text, ':'); link && link->key.starts_with("Link ")) {
      if (!add_link_line(link->value, gpus.back()) && &line == &lines.back()) log.mark_cut();
    }
  }
  if (!gpus.empty() && lacks_link_lines(gpus)) {
    log.mark_cut();
    if (gpus.back().active == gpus.back().links) gpus.back().links = 0;
  }
  for (LinkedGpu& gpu : gpus) store(gpu);
  log.inventory().lists_all_gpus = log.inventory().gpus.size() > 1 && log.is_numbered_throughout();
  return log.finish("nvidia-smi nvlink");
}

}  // namespace
}  // namespace smi

extern const ImportFormat nvidia_smi_nvlink_format{"nvidia-smi nvlink or -L", smi::is_listed_gpu,
                                                   smi::read_nvlink};

}  // namespace gpuscope
