// Reads text as `--from` does.
#pragma once

#include <algorithm>
#include <stdexcept>
#include <string_view>

#include <gtest/gtest.h>

#include "formats/import/importer.hpp"

namespace gpuscope::test {

inline Result<Capture> try_smi_text(std::string_view text) {
  Importer importer("paste");
  if (const auto added = importer.add(text); !added) return added.error();
  auto outputs = importer.finish();
  if (!outputs) return outputs.error();
  return merge_imports(std::move(*outputs));
}

// Throws where the text is refused, which fails the test.
inline Capture smi_capture(std::string_view text) {
  auto capture = try_smi_text(text);
  if (!capture) throw std::runtime_error(capture.error().message);
  return std::move(*capture);
}

inline const Readings& readings_of(const Capture& capture, std::size_t gpu = 0) {
  return capture.latest().gpus.at(gpu).readings;
}

inline bool is_cut(const Capture& capture) {
  return std::ranges::any_of(capture.inputs, &Input::is_cut);
}

// No cut may turn a value of one round of samples into another value.
inline void expect_cuts_to_keep_values(std::string_view text) {
  const Capture whole = smi_capture(text);
  const std::vector<Metric> metrics = Metric::all(Scope::gpu);
  for (std::size_t length = 0; length < text.size(); ++length) {
    const auto part = try_smi_text(text.substr(0, length));
    for (std::size_t gpu = 0; part && gpu < part->inventory.gpus.size(); ++gpu) {
      for (const Metric metric : metrics) {
        const Reading value = readings_of(*part, gpu)[metric];
        ASSERT_TRUE(value.is(Reason::unsupported) || value == readings_of(whole, gpu)[metric])
            << metric->id << " is " << testing::PrintToString(value) << " in\n"
            << text.substr(0, length);
      }
    }
  }
}

}  // namespace gpuscope::test
