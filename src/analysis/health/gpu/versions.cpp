// NVIDIA's driver against the GPU's generation, and the CUDA toolkit against both.
#include <algorithm>

#include <fmt/core.h>

#include "analysis/health/checks.hpp"
#include "analysis/health/gpu/subject.hpp"
#include "base/text.hpp"

namespace gpuscope {
namespace gpu_health {
namespace {

// Compares part by part. Empty if the text is no version.
using Version = std::vector<std::int64_t>;

Version parse_version(std::string_view text) {
  Version version;
  for (const std::string_view part : split(text, '.')) {
    const auto number = parse_integer(part);
    if (!number) break;
    version.push_back(*number);
  }
  return version;
}

Version major_and_minor(std::string_view text) {
  Version version = parse_version(text);
  if (!version.empty()) version.resize(2);
  return version;
}

struct CudaRelease {
  std::int64_t driver_branch;
  std::string_view cuda;
};
// From the CUDA release notes: the branch of the driver that came with each toolkit.
constexpr auto cuda_releases = std::to_array<CudaRelease>(
    {{384, "9.0"},  {410, "10.0"}, {418, "10.1"}, {440, "10.2"}, {450, "11.0"}, {455, "11.1"}, {460, "11.2"},
     {465, "11.3"}, {470, "11.4"}, {495, "11.5"}, {510, "11.6"}, {515, "11.7"}, {520, "11.8"}, {525, "12.0"},
     {530, "12.1"}, {535, "12.2"}, {545, "12.3"}, {550, "12.4"}, {555, "12.5"}, {560, "12.6"}, {570, "12.8"},
     {575, "12.9"}, {580, "13.0"}, {590, "13.1"}, {595, "13.2"}});

std::string newest_cuda_of(const Software& software) {
  if (!software.cuda_driver.empty()) return software.cuda_driver;
  const Version driver = parse_version(software.nvidia_driver);
  std::string_view cuda;
  if (driver.empty() || driver.front() > cuda_releases.back().driver_branch) return "";
  for (const CudaRelease& release : cuda_releases) {
    if (release.driver_branch <= driver.front()) cuda = release.cuda;
  }
  return std::string(cuda);
}

Judgement judge_driver(const Subject& subject, Subjects /*all*/) {
  const std::string& driver = subject.inventory().software.nvidia_driver;
  if (subject.gpu->vendor != Vendor::nvidia || parse_version(driver).empty()) return std::nullopt;
  if (!subject.spec || subject.spec->min_driver.empty()) {
    if (!subject.has_sensors()) return std::nullopt;
    return conclude(Status::not_tested, "The oldest driver for its model is not known.",
                    {{"driver", driver}});
  }
  const std::string& oldest = subject.spec->min_driver;
  const std::vector<Evidence> evidence{{"driver", driver}, {"min_driver", oldest}};
  if (parse_version(driver) >= parse_version(oldest)) {
    if (!subject.has_sensors()) return std::nullopt;
    return conclude(Status::pass, fmt::format("Driver {} is new enough for its model.", driver), evidence);
  }
  return conclude(subject.is_unverified("min_driver") ? Status::warn : Status::fail,
                  fmt::format("Driver {} is older than {}, the first for its generation.", driver, oldest),
                  evidence, {Step::fix_setting, "Update the NVIDIA driver."});
}

Judgement judge_toolkit(const Software& software, Subjects all) {
  const std::string& installed = software.cuda_toolkit;
  const std::string offered = newest_cuda_of(software);
  const Version toolkit = major_and_minor(installed);
  const Version driver = major_and_minor(offered);
  if (toolkit.empty() || driver.empty() || std::ranges::none_of(all, &Subject::has_sensors))
    return std::nullopt;
  std::vector<Evidence> evidence{{"cuda_toolkit", installed}, {"cuda_driver", offered}};
  const std::string newer =
      fmt::format("The CUDA toolkit is {}, and the driver supports up to {}", installed, offered);
  // From CUDA 11 on, a driver runs the later toolkits of its major version. Jobs often bring their own CUDA,
  // so even a toolkit that cannot run does not make the machine unfit.
  if (toolkit > driver && (toolkit.front() > driver.front() || toolkit.front() < 11)) {
    return conclude(Status::warn, newer + ": programs built with it will not start.", evidence,
                    {Step::fix_setting,
                     "Update the driver, use an older toolkit, or on a data center GPU install the "
                     "cuda-compat package."});
  }
  for (const Subject& subject : all) {
    if (!subject.spec || toolkit >= major_and_minor(subject.spec->min_cuda)) continue;
    evidence.push_back({"min_cuda", subject.spec->min_cuda});
    return conclude(subject.is_unverified("min_cuda") ? Status::pass : Status::warn,
                    fmt::format("The CUDA toolkit is {}; compiling for the {} takes {} or later.", installed,
                                subject.spec->model, subject.spec->min_cuda),
                    evidence,
                    {Step::fix_setting, "Update the toolkit if programs are built on this machine."});
  }
  if (toolkit > driver) {
    return conclude(
        Status::pass, newer + ", which runs its compiled kernels but not its PTX.", evidence,
        {Step::fix_setting, "Update the driver if a program reports an unsupported PTX version."});
  }
  return conclude(Status::pass, fmt::format("The driver supports the CUDA toolkit, {}.", installed),
                  evidence);
}

}  // namespace
}  // namespace gpu_health

void check_gpu_software(const HealthQuestion& question, Findings& findings) {
  using namespace gpu_health;
  judge_each(question, {{"driver-version", judge_driver}}, findings);
  if (Judgement toolkit = judge_toolkit(question.capture.inventory.software, subjects_of(question))) {
    toolkit->id = "cuda-version";
    findings.push_back(std::move(*toolkit));
  }
}

}  // namespace gpuscope
