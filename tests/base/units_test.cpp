#include "base/units.hpp"

#include <gmock/gmock.h>

namespace gpuscope {
namespace {

using namespace std::chrono_literals;

TEST(Units, Durations) {
  EXPECT_EQ(*parse_duration("500ms"), 500ms);
  EXPECT_EQ(*parse_duration("1.5s"), 1500ms);
  EXPECT_EQ(*parse_duration("5m"), 5min);
  EXPECT_EQ(*parse_duration("2h"), 2h);
  for (const char* bad : {"", "10", "s", "-1s", "1x", "1e30h"}) EXPECT_FALSE(parse_duration(bad)) << bad;
  EXPECT_EQ(format_duration(90s), "1.5m");
}

TEST(Units, Formatting) {
  EXPECT_EQ(format_bytes(81559 * mebibyte), "79.6 GiB");
  EXPECT_EQ(format_bytes(512 * mebibyte), "512 MiB");
  EXPECT_EQ(format_number(100, 2), "100");
  EXPECT_EQ(format_number(-0.001, 1), "0");
  EXPECT_EQ(format_timestamp(Timestamp(1'700'000'000s)), "2023-11-14T22:13:20Z");
}

}  // namespace
}  // namespace gpuscope
