#include "base/text.hpp"
#include "base/unicode.hpp"
#include "render/render.hpp"

namespace gpuscope {
namespace {

std::string markdown_text(std::string_view raw) {
  std::string text;
  for (const char c : printable(trim(raw))) {
    if (std::string_view("\\`*_[]<>|&~#$").find(c) != std::string_view::npos) text += '\\';
    text += c;
  }
  return text;
}

struct MarkdownWriter {
  std::string operator()(const Heading& heading) const { return "## " + markdown_text(heading.text) + "\n"; }
  std::string operator()(const Paragraph& paragraph) const { return markdown_text(paragraph.text) + "\n"; }

  std::string operator()(const Facts& facts) const {
    std::string text;
    for (const auto& [name, value] : facts)
      text += "- **" + markdown_text(name) + ":** " + markdown_text(value.text) + "\n";
    return text;
  }

  std::string operator()(const Items& items) const {
    std::string text;
    for (const Item& item : items) {
      text += "- **" + markdown_text(item.label.text + " " + item.subject) + ":** " +
              markdown_text(item.text) + "\n";
      for (const auto& [name, value] : item.details)
        text += "  - " + markdown_text(name) + ": " + markdown_text(value.text) + "\n";
    }
    return text;
  }

  std::string operator()(const Charts& /*charts*/) const { return ""; }

  std::string operator()(const Table& table) const {
    std::string text = "|";
    for (const Column& column : table.columns) text += " " + markdown_text(column.title) + " |";
    text += "\n|";
    for (const Column& column : table.columns) text += column.fit == Column::Fit::right ? "--:|" : "---|";
    for (const auto& row : table.rows) {
      text += "\n|";
      for (std::size_t i = 0; i < table.columns.size(); ++i) {
        text += " " + (i < row.size() ? markdown_text(row[i].text) : "") + " |";
      }
    }
    return text + "\n";
  }
};

}  // namespace

std::string render_markdown(const Report& report) {
  std::string text = "# " + markdown_text(report.title) + "\n";
  if (report.simulated) text.append("\n**").append(simulated_label).append("**\n");
  if (!report.verdict.text.empty()) text += "\n**" + markdown_text(report.verdict.text) + "**\n";
  for (const auto* blocks : {&report.blocks, &report.appendix}) {
    for (const Block& block : *blocks) {
      if (const std::string part = std::visit(MarkdownWriter(), block); !part.empty()) text += "\n" + part;
    }
  }
  return text;
}

}  // namespace gpuscope
