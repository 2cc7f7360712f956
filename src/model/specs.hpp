// Published figures of GPU models, from data/gpu-specs.tsv. An unset figure is unknown or does not apply.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/inventory.hpp"

namespace gpuscope {

struct Spec {
  std::string model;
  std::vector<std::string> pci_ids;
  std::vector<std::string> driver_names;
  std::string architecture;
  std::string compute_capability;
  std::string min_driver;
  std::string min_cuda;
  // TFLOP/s are dense, with FP32 accumulation. Gigabytes are the maker's.
  std::optional<double> sm_count, memory_gb, memory_gb_per_second, fp64_tflops, fp64_tensor_tflops,
      fp32_tflops, tf32_tflops, fp16_tflops, bf16_tflops, fp8_tflops, power_watts, pcie_generation,
      pcie_width, nvlink_links, link_gb_per_second;
  // Columns whose figure no source confirmed. They must not decide a failing verdict.
  std::vector<std::string> unverified;
};

struct SpecFigure {
  std::string_view key;  // the table's column, and the JSON key
  std::optional<double> Spec::* figure;
};
std::span<const SpecFigure> spec_figures();

std::vector<Spec> all_specs();
// By PCI id, and otherwise by the exact name: "RTX A1000" is not an A100.
std::optional<Spec> find_spec(const Gpu& gpu, std::span<const Spec> additions = {});

}  // namespace gpuscope
