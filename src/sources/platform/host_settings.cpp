// The host's settings that slow or stop GPU jobs.
#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "base/unicode.hpp"
#include "sources/platform/parts.hpp"

namespace gpuscope {
namespace {

// Each line after the heading reads "NAME TYPE SIZE USED PRIORITY", in KiB.
void read_swap(const os::Sysroot& root, HostSettings& settings) {
  const std::string table = root.text("proc/swaps");
  if (table.empty()) return;
  double total = 0;
  double used = 0;
  for (const std::string_view line : split_lines(table)) {
    const auto words = split_words(line);
    if (words.size() < 5) continue;
    total += parse_number(words[words.size() - 3]).value_or(0);
    used += parse_number(words[words.size() - 2]).value_or(0);
  }
  settings.swap_total_bytes = total * kibibyte;
  settings.swap_used_bytes = used * kibibyte;
}

// "always [madvise] never".
std::string bracketed_choice(std::string_view choices) {
  const std::size_t open = choices.find('[');
  if (open == std::string_view::npos) return "";
  choices.remove_prefix(open + 1);
  return std::string(choices.substr(0, choices.find(']')));
}

Reading soft_limit(std::string_view limits, std::string_view name) {
  for (const std::string_view line : split_lines(limits)) {
    if (!line.starts_with(name)) continue;
    const auto words = split_words(line.substr(name.size()));
    if (const auto limit = words.empty() ? std::nullopt : parse_number(words[0])) return *limit;
  }
  return {};
}

std::vector<std::string> read_nccl_variables(const os::Sysroot& root) {
  // Reports are passed on, and these variables name hosts and people's folders.
  constexpr auto private_marks =
      std::to_array<std::string_view>({"/", "COMM_ID", "HOST", "ADDR", "TOKEN", "SECRET"});
  const std::string environment = root.read("proc/self/environ").value_or("");
  std::vector<std::string> variables;
  for (const std::string_view entry : split(environment, '\0')) {
    const auto has = [entry](std::string_view mark) { return contains(entry, mark); };
    if (entry.starts_with("NCCL_") && std::ranges::none_of(private_marks, has))
      variables.push_back(valid_utf8(entry));
  }
  std::ranges::sort(variables);
  return variables;
}

}  // namespace

HostSettings read_host_settings(const os::Sysroot& root) {
  const std::string limits = root.text("proc/self/limits");
  HostSettings settings{
      .transparent_huge_pages = bracketed_choice(root.text("sys/kernel/mm/transparent_hugepage/enabled")),
      .open_files_limit = soft_limit(limits, "Max open files"),
      .locked_memory_limit_bytes = soft_limit(limits, "Max locked memory")};
  read_swap(root, settings);
  if (root.is_this_host()) settings.nccl_variables = read_nccl_variables(root);
  return settings;
}

}  // namespace gpuscope
