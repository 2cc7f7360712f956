#include "model/xid.hpp"

#include "base/text.hpp"

namespace gpuscope {

namespace embedded {
std::string_view xid_table();
}

std::map<int, XidMeaning> all_xids() {
  std::map<int, XidMeaning> xids;
  for (const std::string_view line : split_lines(embedded::xid_table())) {
    const auto cells = split(line, '\t');
    const auto code = parse_integer(cells.front());
    if (!code) continue;
    xids[static_cast<int>(*code)] = {
        .status = static_cast<Status>(std::ranges::find(status_names, cells.at(1)) - status_names.begin()),
        .step = static_cast<Step>(std::ranges::find(step_names, cells.at(2)) - step_names.begin()),
        .is_lasting = cells.at(3) == "yes",
        .meaning = cells.at(4),
        .action = cells.at(5)};
  }
  return xids;
}

}  // namespace gpuscope
