// Captures from real machines, in the folder that GPUSCOPE_CORPUS names. They are not part of the project.
#pragma once

#include <string>
#include <string_view>

#include <gtest/gtest.h>

#include "os/files.hpp"
#include "os/system.hpp"

namespace gpuscope::test {

// A fixture whose tests report themselves skipped where there is no corpus.
class CorpusTest : public testing::Test {
 protected:
  void SetUp() override {
    if (os::environment("GPUSCOPE_CORPUS").empty()) GTEST_SKIP() << "GPUSCOPE_CORPUS is not set";
  }

  static std::string corpus_path(std::string_view relative) {
    return os::environment("GPUSCOPE_CORPUS").append("/").append(relative);
  }

  static std::string corpus_file(std::string_view relative) {
    const auto content = os::read_file(corpus_path(relative), 64 << 20);
    if (!content) ADD_FAILURE() << content.error().message;
    return content.value_or("");
  }
};

}  // namespace gpuscope::test
