#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "base/text.hpp"
#include "render/markup.hpp"
#include "render/render.hpp"

namespace gpuscope {
namespace {

std::string junit_case(const TestCase& test) {
  constexpr auto tags = std::to_array<std::string_view>({"", "failure", "skipped", "error"});
  const std::string_view tag = tags.at(static_cast<std::size_t>(test.outcome));
  std::string body = markup_text(test.message);
  for (const auto& [name, value] : test.details) body += "\n" + markup_text(name + ": " + value.text);
  return fmt::format(
      "    <testcase classname=\"gpuscope.{}\" name=\"{}\">{}</testcase>\n", markup_text(test.group),
      markup_text(test.name),
      tag.empty() ? fmt::format("<system-out>{}</system-out>", body)
                  : fmt::format(R"(<{0} message="{1}">{2}</{0}>)", tag, markup_text(test.message), body));
}

}  // namespace

std::string render_junit(const Report& report) {
  // A report that judges nothing must not count as a test that passed.
  const std::vector<TestCase> unjudged{
      {"report", report.title, TestCase::Outcome::skipped, "This report describes, and judges nothing."}};
  const std::vector<TestCase>& cases = report.cases.empty() ? unjudged : report.cases;
  const auto count = [&](TestCase::Outcome outcome) {
    return std::ranges::count(cases, outcome, &TestCase::outcome);
  };
  const std::string attributes =
      fmt::format(R"(name="{}{}" tests="{}" failures="{}" errors="{}")", markup_text(report.title),
                  report.simulated ? " (simulated)" : "", cases.size(), count(TestCase::Outcome::failed),
                  count(TestCase::Outcome::error));
  std::string xml = fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites {0}>
  <testsuite {0} skipped="{1}">
    <properties><property name="simulated" value="{2}"/></properties>
)",
                                attributes, count(TestCase::Outcome::skipped), report.simulated);
  for (const TestCase& test : cases) xml += junit_case(test);
  xml += "    <system-out>";
  const std::string text = render_text(report, {});
  for (const std::string_view line : split_lines(text)) xml += markup_text(line) + "\n";
  return xml + "</system-out>\n  </testsuite>\n</testsuites>\n";
}

}  // namespace gpuscope
