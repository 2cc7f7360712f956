#include "base/unicode.hpp"

#include <gmock/gmock.h>

namespace gpuscope {
namespace {

TEST(Unicode, ValidTextIsKeptAndBadBytesAreReplaced) {
  EXPECT_EQ(valid_utf8("aé漢🙂"), "aé漢🙂");
  EXPECT_EQ(valid_utf8("a\xF8z"), "a�z");
  EXPECT_EQ(valid_utf8("\xC0\xAF"), "��");       // overlong
  EXPECT_EQ(valid_utf8("\xED\xA0\x80"), "���");  // a surrogate
  EXPECT_EQ(valid_utf8("\xE6\xBC"), "��");       // cut short
}

TEST(Unicode, PrintableTextCannotSteerATerminal) {
  EXPECT_EQ(printable("a\x1b[2Jb\nc\rd\xC2\x9B"), "a?[2Jb c?d?");
}

TEST(Unicode, WidthCountsColumns) {
  EXPECT_EQ(display_width("a漢e\xCC\x81"), 4U);
  EXPECT_EQ(shortened("漢字漢字", 6), "漢字…");
  EXPECT_EQ(shortened("abc", 3), "abc");
  EXPECT_THAT(wrapped("one two three", 7), testing::ElementsAre("one two", "three"));
}

}  // namespace
}  // namespace gpuscope
