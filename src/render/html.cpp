#include <fmt/core.h>

#include "base/unicode.hpp"
#include "render/render.hpp"

namespace gpuscope {
namespace {

constexpr std::string_view report_style = R"(
:root { color-scheme: light dark; font: 15px/1.45 system-ui, sans-serif; }
body { max-width: 62rem; margin: 2rem auto; padding: 0 1rem; }
h1 { font-size: 1.4rem; } h2 { font-size: 1.1rem; margin: 1.6rem 0 .4rem; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: .25rem 1rem .25rem 0; text-align: left; vertical-align: top; border-bottom: 1px solid #8884; }
td { white-space: pre-wrap; } .right { text-align: right; }
.muted { opacity: .65; } .good { color: #1a8a3c; } .warning { color: #b26a00; } .bad { color: #d62f2f; }
)";

std::string html_text(std::string_view raw) {
  std::string text;
  for (const char c : printable(raw)) {
    text += c == '&'   ? "&amp;"
            : c == '<' ? "&lt;"
            : c == '>' ? "&gt;"
            : c == '"' ? "&quot;"
                       : std::string(1, c);
  }
  return text;
}

std::string element(std::string_view tag, const Cell& cell, Column::Fit fit = Column::Fit::left) {
  constexpr auto tones = std::to_array<std::string_view>({"plain", "muted", "good", "warning", "bad"});
  return fmt::format(R"(<{0} class="{1}{2}">{3}</{0}>)", tag, tones.at(static_cast<std::size_t>(cell.tone)),
                     fit == Column::Fit::right ? " right" : "", html_text(cell.text));
}

struct HtmlWriter {
  std::string operator()(const Heading& heading) const { return element("h2", heading.text); }
  std::string operator()(const Paragraph& paragraph) const { return element("p", paragraph); }

  std::string operator()(const Facts& facts) const {
    std::string html = "<table>";
    for (const auto& [name, value] : facts)
      html += "\n<tr>" + element("th", name) + element("td", value) + "</tr>";
    return html + "</table>";
  }

  std::string operator()(const Table& table) const {
    std::string html = "<table><thead><tr>";
    for (const Column& column : table.columns) html += element("th", column.title, column.fit);
    html += "</tr></thead>";
    for (const auto& row : table.rows) {
      html += "\n<tr>";
      for (std::size_t i = 0; i < table.columns.size(); ++i) {
        html += element("td", i < row.size() ? row[i] : Cell(), table.columns[i].fit);
      }
      html += "</tr>";
    }
    return html + "</table>";
  }
};

}  // namespace

std::string render_html(const Report& report) {
  std::string html = fmt::format(R"(<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>{0}</title><style>{1}</style></head><body>
<h1>{0}</h1>
)",
                                 html_text(report.title), report_style);
  if (report.simulated) html += element("p", Cell(std::string(simulated_label), Tone::warning)) + "\n";
  for (const Block& block : report.blocks) html += std::visit(HtmlWriter(), block) + "\n";
  return html + "</body></html>\n";
}

}  // namespace gpuscope
