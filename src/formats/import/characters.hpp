// Classes of characters in tools' output. Unlike <cctype>'s, they inline and do not depend on the locale.
#pragma once

namespace gpuscope {

constexpr bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

}  // namespace gpuscope
