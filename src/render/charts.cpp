#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/core.h>

#include "base/unicode.hpp"
#include "base/units.hpp"
#include "render/markup.hpp"

namespace gpuscope {
namespace {

constexpr double chart_width = 440;

std::string svg_text(double x, double y, std::string_view anchor, std::string_view text) {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)", x, y, anchor,
                     markup_text(text));
}

std::string svg_figure(std::string_view title, std::string_view note, double height,
                       std::string_view shapes) {
  return fmt::format(R"(<figure><figcaption>{0} <span class="muted">{1}</span></figcaption>)"
                     R"(<svg viewBox="0 0 {2} {3}" role="img" aria-label="{0}">{4}</svg></figure>)"
                     "\n",
                     markup_text(title), markup_text(note), chart_width, height, shapes);
}

std::string chart_number(double value) {
  return format_number(value, std::abs(value) < 100 ? 1 : 0);
}

// The top of an axis of four steps, each a round number.
double axis_top(double highest) {
  const double step = std::max(highest, 1.0) / 4;
  const double magnitude = std::pow(10, std::floor(std::log10(step)));
  for (const double factor : {1.0, 2.0, 2.5, 5.0}) {
    if (factor * magnitude >= step) return 4 * factor * magnitude;
  }
  return 40 * magnitude;
}

}  // namespace

std::string draw_chart(const BarChart& chart) {
  constexpr double left = 62;
  constexpr double length = 284;
  constexpr double row_height = 20;
  double highest = 1e-9;
  bool has_marks = false;
  for (const BarChart::Bar& bar : chart.bars) {
    highest = std::max({highest, bar.value, bar.mark.value_or(0)});
    has_marks = has_marks || bar.mark;
  }
  const auto scaled = [&](double value) { return length * (std::max(value, 0.0) / highest); };
  std::string shapes;
  double y = 4;
  for (const BarChart::Bar& bar : chart.bars) {
    shapes += svg_text(0, y + 12, "start", shortened(bar.label, 9));
    shapes += fmt::format(R"(<rect class="{}" x="{}" y="{}" width="{:.1f}" height="12" rx="2"/>)",
                          class_of(bar.tone), left, y + 2, scaled(bar.value));
    std::string figures = chart_number(bar.value);
    if (bar.mark) {
      shapes += fmt::format(R"(<path class="mark" d="M{:.1f} {}v16"/>)", left + scaled(*bar.mark), y);
      figures += " / " + chart_number(*bar.mark);
    }
    shapes += svg_text(left + length + 8, y + 12, "start", figures);
    y += row_height;
  }
  return svg_figure(chart.title, has_marks ? "against the " + chart.mark_name : "", y, shapes);
}

std::string draw_chart(const LineChart& chart) {
  constexpr double left = 40;
  constexpr double length = 392;
  constexpr double bottom = 130;
  constexpr double height = 120;
  constexpr std::size_t keys_in_a_row = 4;
  constexpr auto colours = std::to_array<std::string_view>(
      {"#3572b8", "#e08214", "#2a9d5c", "#d1495b", "#8e6bbf", "#8c6d46", "#d873b8", "#2aa7b8"});
  double last_x = 1e-9;
  double highest = 0;
  for (const LineChart::Line& line : chart.lines) {
    for (const auto& [x, value] : line.points) {
      last_x = std::max(last_x, x);
      highest = std::max(highest, value.value_or(0));
    }
  }
  const double top = axis_top(highest);
  std::string shapes;
  for (const double share : {0.0, 0.25, 0.5, 0.75, 1.0}) {
    shapes += fmt::format(R"(<path class="grid" d="M{} {}h{}"/>)", left, bottom - share * height, length);
    shapes += svg_text(left - 6, bottom - share * height + 4, "end", chart_number(share * top));
  }
  shapes += svg_text(left, bottom + 15, "start", "0");
  shapes += svg_text(left + length, bottom + 15, "end", chart_number(last_x) + " " + chart.x_unit);
  double key_y = bottom + 16;
  for (std::size_t i = 0; i < chart.lines.size(); ++i) {
    std::string path;
    bool is_drawing = false;
    for (const auto& [x, value] : chart.lines[i].points) {
      // "h0" makes a point that stands alone a dot.
      if (value) {
        path += fmt::format("{}{:.1f} {:.1f}{}", is_drawing ? "L" : "M", left + length * (x / last_x),
                            bottom - height * (std::max(*value, 0.0) / top), is_drawing ? "" : "h0");
      }
      is_drawing = value.has_value();
    }
    if (i % keys_in_a_row == 0) key_y += 16;
    const double key_x = left + 98 * static_cast<double>(i % keys_in_a_row);
    shapes += fmt::format(R"(<path class="line" stroke="{}" d="{}M{} {}h16"/>)",
                          colours.at(i % colours.size()), path, key_x, key_y - 4);
    shapes += svg_text(key_x + 21, key_y, "start", chart.lines[i].label);
  }
  return svg_figure(chart.title, "over time", key_y + 6, shapes);
}

}  // namespace gpuscope
