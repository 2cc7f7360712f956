#include "base/text.hpp"

#include <gmock/gmock.h>

namespace gpuscope {
namespace {

using testing::ElementsAre;

TEST(Text, NumbersAreWholeAndFinite) {
  EXPECT_EQ(parse_number(std::string_view(" 41.5\n\0\0", 8)), 41.5);
  for (const char* bad : {"", "N/A", "12 W", "nan", "inf", "1e999"}) EXPECT_FALSE(parse_number(bad)) << bad;
  EXPECT_EQ(parse_integer("-7"), -7);
  EXPECT_FALSE(parse_integer("7.5"));
  EXPECT_EQ(parse_hex("0x10DE"), 0x10de);
}

TEST(Text, Splitting) {
  EXPECT_THAT(split("a,,b", ','), ElementsAre("a", "", "b"));
  EXPECT_THAT(split_words("  a \t b\n"), ElementsAre("a", "b"));
  EXPECT_THAT(split_lines("a\r\n\nb\n"), ElementsAre("a", "", "b"));
}

TEST(Text, FindValueMatchesWholeKeys) {
  constexpr std::string_view text = "SwapCached: 1\nCachedX: 2\nNote: Cached\nCached :\t3 kB";
  EXPECT_EQ(find_value(text, "Cached", ':'), "3 kB");
  EXPECT_EQ(find_value(text, "SwapCached", ':'), "1");
  EXPECT_FALSE(find_value(text, "Swap", ':'));
}

TEST(Text, SuggestsOnlyNearWords) {
  const std::vector<std::string> choices{"interval", "listen"};
  EXPECT_EQ(suggestion("intervall", choices), " Did you mean 'interval'?");
  EXPECT_EQ(suggestion("colour", choices), "");
}

}  // namespace
}  // namespace gpuscope
