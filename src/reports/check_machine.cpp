// Which machine was checked, when, and from what.
#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "base/text.hpp"
#include "reports/check.hpp"

namespace gpuscope {
namespace {

// Each part is a label and a value; those with no value are left out.
using LabelledParts = std::initializer_list<std::pair<std::string_view, std::string_view>>;

void add_known_parts(Facts& facts, const char* name, LabelledParts parts) {
  std::vector<std::string> known;
  for (const auto& [label, value] : parts) {
    if (!value.empty()) known.push_back(fmt::format("{}{}", label, value));
  }
  if (!known.empty()) facts.emplace_back(name, join(known, ", "));
}

Facts checked_facts(const Checkup& checkup) {
  const auto& [system, software] =
      std::tie(checkup.capture.inventory.system, checkup.capture.inventory.software);
  Facts facts;
  std::map<std::string, int> models;
  for (const Gpu& gpu : checkup.capture.inventory.gpus) {
    ++models[(gpu.name.empty() ? "unnamed" : gpu.name) +
             (gpu.firmware.empty() ? "" : ", VBIOS " + gpu.firmware)];
  }
  for (const auto& [model, count] : models) facts.emplace_back("GPUs", fmt::format("{} x {}", count, model));
  add_known_parts(facts, "Driver",
                  {{"NVIDIA ", software.nvidia_driver},
                   {"CUDA ", software.cuda_driver},
                   {"amdgpu ", software.amdgpu_driver},
                   {"ROCm ", software.rocm},
                   {"NCCL ", software.nccl}});
  add_known_parts(facts, "System",
                  {{"", system.product},
                   {"", system.os},
                   {"kernel ", system.kernel},
                   {"VM: ", system.virtual_machine},
                   {"container: ", system.container}});
  const auto& time = checkup.capture.latest().time;
  for (const Input& input : checkup.capture.inputs) {
    facts.emplace_back(
        "Input", Cell(fmt::format("{} ({}){}", input.origin, input.format, input.is_cut ? ", cut short" : ""),
                      input.is_cut ? Tone::warning : Tone::plain));
  }
  if (time && !checkup.capture.inputs.empty()) facts.emplace_back("Taken", format_timestamp(*time));
  add_known_parts(facts, "Checked",
                  {{"", checkup.time},
                   {"gpuscope ", checkup.gpuscope_version},
                   {"--expect ", checkup.expect_file},
                   {"--since ", checkup.since},
                   {"", checkup.redacted ? "redacted" : ""}});
  return facts;
}

// A column that no GPU has a value for is left out. Gives no rows if none is left.
Table identity_table(const std::vector<Gpu>& gpus,
                     std::initializer_list<std::pair<const char*, std::string Gpu::*>> columns) {
  Table table{{{"GPU", Column::Fit::right}}};
  for (const Gpu& gpu : gpus) table.rows.push_back({Cell(std::to_string(gpu.index))});
  for (const auto& column : columns) {
    if (std::ranges::all_of(gpus, [&](const Gpu& gpu) { return (gpu.*column.second).empty(); })) continue;
    table.columns.push_back({column.first});
    for (std::size_t i = 0; i < gpus.size(); ++i) table.rows[i].emplace_back(gpus[i].*column.second);
  }
  if (table.columns.size() == 1) table.rows.clear();
  return table;
}

void add_identities(std::vector<Block>& blocks, const char* title, Table table) {
  if (table.rows.empty()) return;
  blocks.emplace_back(Heading{title});
  blocks.emplace_back(std::move(table));
}

}  // namespace

void add_checked_machine(const Checkup& checkup, Report& report) {
  const Inventory& inventory = checkup.capture.inventory;
  report.blocks.emplace_back(Heading{"Machine"});
  report.blocks.emplace_back(checked_facts(checkup));
  for (const std::string& note : inventory.notes) {
    const auto says_it = [&](const Finding& finding) { return contains(finding.summary, note); };
    if (std::ranges::none_of(checkup.findings, says_it)) report.blocks.emplace_back(Paragraph(note));
  }
  std::vector<Gpu> concerned;
  std::ranges::copy_if(inventory.gpus, std::back_inserter(concerned), [&](const Gpu& gpu) {
    return std::ranges::any_of(checkup.findings, [&](const Finding& finding) {
      return finding.gpu == gpu.index && (finding.status > Status::pass || finding.needs_host);
    });
  });
  const std::initializer_list<std::pair<const char*, std::string Gpu::*>> marks{
      {"PCI address", &Gpu::pci_address}, {"Serial", &Gpu::serial}, {"UUID", &Gpu::uuid}};
  add_identities(report.blocks, "GPUs concerned", identity_table(concerned, marks));
  if (concerned.size() < inventory.gpus.size())
    add_identities(report.appendix, "All GPUs", identity_table(inventory.gpus, marks));
  add_identities(report.appendix, "Models and firmware",
                 identity_table(inventory.gpus, {{"Model", &Gpu::name},
                                                 {"PCI id", &Gpu::pci_id},
                                                 {"Subsystem", &Gpu::pci_subsystem_id},
                                                 {"VBIOS", &Gpu::firmware},
                                                 {"InfoROM", &Gpu::inforom}}));
}

}  // namespace gpuscope
