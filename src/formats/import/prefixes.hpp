// What launchers, CI systems, loggers and mail programs put before each line of a tool's output.
#pragma once

#include <string_view>
#include <vector>

namespace gpuscope {

// These two stand between outputs, and take trimmed lines.
bool is_fence(std::string_view line);
// "$ ls", "(base) user@node1:~$ ls", "[root@node1 ~]# ls", "PS C:\> ls".
bool is_shell_prompt(std::string_view line);

// Without the prefixes that nothing else looks like: mail quoting, Open MPI's tags and kubectl's pod names.
std::string_view without_tags(std::string_view line);

// What the kernel log's reader should see: from the innermost time on, without ranks and hosts before it.
std::string_view from_own_time(std::string_view line);
// What follows the time that starts the line, or all of it.
std::string_view after_time(std::string_view line);

struct PastedLine {
  std::string_view text;
  std::string_view host;  // where pdsh or clush named one
};

// Removes ranks, hosts and times where neighbouring lines show that they are prefixes, and not data. Lines of
// several hosts that were mixed are put host by host.
void strip_prefixes(std::vector<PastedLine>& lines);

}  // namespace gpuscope
