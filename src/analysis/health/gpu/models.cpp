// Model and firmware, against the order and against the machine's other GPUs.
#include <algorithm>

#include <fmt/core.h>

#include "analysis/health/checks.hpp"
#include "analysis/health/gpu/subject.hpp"
#include "base/text.hpp"

namespace gpuscope {
namespace gpu_health {
namespace {

constexpr Remedy reject_model{Step::return_card,
                              "Have the supplier replace it with the model that was ordered.", true};
constexpr Remedy compare_with_order{Step::inspect,
                                    "Compare it with the order, or state the model with --expect.", true};

// nvidia-smi's table cuts long names short.
bool has_whole_name(const Subject& subject) {
  return subject.spec || !(subject.gpu->name.empty() || contains(subject.gpu->name, "..."));
}

bool is_ordered_model(const Subject& subject) {
  const std::string ordered = lowercase(subject.expected().model);
  const auto matches = [&](std::string_view name) {
    return lowercase(name) == ordered || lowercase(name) == "nvidia " + ordered;
  };
  return matches(subject.gpu->name) ||
         (subject.spec &&
          (matches(subject.spec->model) || std::ranges::any_of(subject.spec->driver_names, matches)));
}

Judgement judge_ordered_model(const Subject& subject, Subjects all) {
  const std::string& ordered = subject.expected().model;
  const std::string& name =
      subject.gpu->name.empty() && subject.spec ? subject.spec->model : subject.gpu->name;
  const std::vector<Evidence> evidence{{"model", name}, {"expected_model", ordered}};
  if (is_ordered_model(subject))
    return conclude(Status::pass, fmt::format("It is the expected {}.", ordered), evidence);
  if (!has_whole_name(subject)) return conclude(Status::not_tested, "Its full name is not given.", evidence);
  // One for the display, beside those that were ordered.
  const int wanted = subject.expected().gpu_count.value_or(1);
  if (!subject.is_data_center() && std::ranges::count_if(all, is_ordered_model) >= wanted)
    return std::nullopt;
  return conclude(Status::fail, fmt::format("Its model is {}; expected {}.", name, ordered), evidence,
                  reject_model);
}

Judgement judge_memory_size(const Subject& subject, Subjects all) {
  // ECC takes up to an eighth of GDDR memory, and a vGPU has only a share.
  constexpr double least_share = 0.85;
  const Reading own = subject.last("memory_total_bytes");
  const Reading peers = best_of_peers(subject, all, "memory_total_bytes");
  if (!own || !peers || *own >= least_share * *peers || subject.gpu->virtualization == "vgpu")
    return std::nullopt;
  return conclude(Status::warn,
                  fmt::format("It has {} of memory, and others of its model have {}.", format_bytes(*own),
                              format_bytes(*peers)),
                  {{"memory_total_bytes", *own}, {"peer_memory_total_bytes", *peers}}, compare_with_order);
}

Judgement judge_model(const Subject& subject, Subjects all) {
  if (Judgement size = subject.is_data_center() ? judge_memory_size(subject, all) : std::nullopt) return size;
  if (!subject.expected().model.empty()) return judge_ordered_model(subject, all);
  // Cards of different models share a machine by design. Modules do not share a board.
  if (!subject.is_module() || !has_whole_name(subject)) return std::nullopt;
  const std::size_t alike = peers_of(subject, all).size() + 1;
  for (const Subject& other : all) {
    if (!other.is_module() || !has_whole_name(other) || other.gpu == subject.gpu ||
        subject.is_same_model(other))
      continue;
    const std::size_t unlike = peers_of(other, all).size() + 1;
    if (unlike < alike) continue;
    return conclude(unlike > alike ? Status::fail : Status::warn,
                    fmt::format("Its model is {}, beside {} of the model {}.", subject.gpu->name,
                                count_of(unlike, "GPU"), other.gpu->name),
                    {{"model", subject.gpu->name}, {"peer_model", other.gpu->name}},
                    unlike > alike ? reject_model : compare_with_order);
  }
  if (alike == 1 || !subject.has_sensors()) return std::nullopt;
  return conclude(Status::pass, fmt::format("It is one of {} of the same model.", alike),
                  {{"model", subject.gpu->name}});
}

struct FirmwarePart {
  std::string_view key;
  std::string_view title;
  std::string Gpu::* version;
};
constexpr auto firmware_parts =
    std::to_array<FirmwarePart>({{"vbios", "VBIOS", &Gpu::firmware}, {"inforom", "InfoROM", &Gpu::inforom}});

Judgement judge_firmware(const Subject& subject, Subjects all) {
  // Each maker of desktop cards has its own versions.
  if (!subject.is_data_center()) return std::nullopt;
  std::vector<Evidence> evidence;
  for (const auto& [key, title, version] : firmware_parts) {
    const std::string& own = subject.gpu->*version;
    std::vector<std::string_view> others;
    for (const Subject* peer : peers_of(subject, all)) {
      if (peer->gpu->pci_subsystem_id == subject.gpu->pci_subsystem_id && !(peer->gpu->*version).empty())
        others.emplace_back(peer->gpu->*version);
    }
    if (own.empty() || others.empty()) continue;
    evidence.push_back({std::string(key), own});
    for (const std::string_view other : others) {
      const auto users = static_cast<std::size_t>(std::ranges::count(others, other));
      if (other == own || users <= static_cast<std::size_t>(std::ranges::count(others, own))) continue;
      evidence.push_back({fmt::format("peer_{}", key), std::string(other)});
      return conclude(
          Status::warn,
          fmt::format("Its {} is {}, against {} on {} of its model.", title, own, other,
                      count_of(users, "other GPU")),
          evidence,
          {Step::fix_setting, "Ask the machine's maker for one firmware version for all of its GPUs.", true});
    }
  }
  if (evidence.empty()) return std::nullopt;
  return conclude(Status::pass, "Its firmware is that of most GPUs of its model here.", evidence);
}

}  // namespace
}  // namespace gpu_health

void check_gpu_models(const HealthQuestion& question, Findings& findings) {
  using namespace gpu_health;
  judge_each(question, {{"gpu-model", judge_model}, {"gpu-firmware", judge_firmware}}, findings);
}

}  // namespace gpuscope
