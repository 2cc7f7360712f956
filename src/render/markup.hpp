// What HTML, its charts and XML share.
#pragma once

#include <string>
#include <string_view>

#include "model/report.hpp"

namespace gpuscope {

// One line that is safe between tags and in a quoted attribute.
std::string markup_text(std::string_view raw);
std::string_view class_of(Tone tone);

// A <figure> with inline SVG, styled by the page.
std::string draw_chart(const BarChart& chart);
std::string draw_chart(const LineChart& chart);

}  // namespace gpuscope
