#include <gmock/gmock.h>

#include "render/render.hpp"

namespace gpuscope {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST(Render, JunitEscapesMarkupAndDropsWhatXmlForbids) {
  const std::string text = "<a href=\"x\">&]]>\x01\xEF\xBF\xBF\xFF";
  const std::string xml =
      render_junit({.title = text, .cases = {{"g", "n", TestCase::Outcome::failed, text}}});
  EXPECT_THAT(xml, HasSubstr("<failure message=\"&lt;a href=&quot;x&quot;&gt;&amp;]]&gt;??\xEF\xBF\xBD\">"));
  EXPECT_THAT(xml, HasSubstr(R"(tests="1" failures="1" errors="0")"));
  for (const char* forbidden : {"<a ", "\x01", "\xEF\xBF\xBF", "\xFF"})
    EXPECT_THAT(xml, Not(HasSubstr(forbidden)));
}

TEST(Render, JunitDoesNotPassAReportThatJudgesNothing) {
  EXPECT_THAT(render_junit({.title = "Status"}),
              HasSubstr(R"(tests="1" failures="0" errors="0" skipped="1")"));
}

TEST(Render, CsvKeepsAFormulaAsText) {
  EXPECT_EQ(render_csv({.data = {{{"a"}, {"b"}}, {{Cell("=1+1"), Cell("-5")}}}}),
            "a,b,simulated\n'=1+1,-5,false\n");
}

TEST(Render, BarsAreToScaleWithTheirMarks) {
  const Charts charts{BarChart{"<Power>", "limit", {{"GPU 0", 350, 700.0}}}};
  const std::string html = render_html({.blocks = {charts}});
  EXPECT_THAT(html, HasSubstr(R"(x="62" y="6" width="142.0")"));
  EXPECT_THAT(html, HasSubstr(R"(d="M346.0 4v16")"));
  EXPECT_THAT(html, Not(HasSubstr("<Power>")));
}

TEST(Render, AMissingValueBreaksALine) {
  const LineChart::Line line{"GPU 0", {{0.0, 100.0}, {1.0, std::nullopt}, {2.0, 50.0}}};
  const Charts charts{LineChart{"Power", "s", {line}}};
  EXPECT_THAT(render_html({.blocks = {charts}}), HasSubstr("M40.0 10.0h0M432.0 70.0h0"));
}

}  // namespace
}  // namespace gpuscope
