#include "sources/host/process_names.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"
#include "base/unicode.hpp"
#include "os/files.hpp"
#include "os/system.hpp"

namespace gpuscope {
namespace {

// Processes rename themselves, and ids are reused.
constexpr std::chrono::seconds name_lifetime(10);
constexpr std::size_t longest_command_bytes = 1024;
// The kernel cuts a process's name here.
constexpr std::size_t comm_bytes = 15;

}  // namespace

// The first PID namespace has a fixed inode number.
bool sees_host_pids(const os::Sysroot& root) {
  const std::string name_space = root.link("proc/self/ns/pid");
  return name_space.empty() || name_space == "pid:[4026531836]";
}

ProcessNames::ProcessNames(os::Sysroot root, std::string device_prefix) : root_(std::move(root)) {
  if (!device_prefix.empty() && !sees_host_pids(root_)) device_prefix_ = std::move(device_prefix);
}

void ProcessNames::describe(Process& process, Instant now) {
  if (now - last_sweep_ >= name_lifetime / 10) {
    std::erase_if(processes_,
                  [now](const auto& entry) { return now - entry.second.read_at >= name_lifetime; });
    last_sweep_ = now;
  }
  auto known = processes_.find(process.pid);
  if (known == processes_.end())
    known = processes_.emplace(process.pid, read_process(process.pid, now)).first;
  process.name = known->second.name;
  process.user = known->second.user;
  process.command = known->second.command;
}

ProcessNames::Known ProcessNames::read_process(int pid, Instant now) {
  const std::string folder = fmt::format("proc/{}/", pid);
  if (!device_prefix_.empty() && !uses_device(folder)) return {.read_at = now};

  std::string command = root_.read(folder + "cmdline").value_or("").substr(0, longest_command_bytes);
  const std::string program(os::base_name(command.c_str()));
  std::ranges::replace(command, '\0', ' ');
  std::string name = root_.text(folder + "comm");
  if (name.empty() || (name.size() == comm_bytes && program.starts_with(name))) name = valid_utf8(program);

  const std::string status = root_.text(folder + "status");
  const auto user_ids = split_words(find_value(status, "Uid", ':').value_or(""));
  return {.name = std::move(name),
          .user = user_ids.empty() ? "" : user_with_id(std::string(user_ids[0])),
          .command = valid_utf8(trim(command)),
          .read_at = now};
}

bool ProcessNames::uses_device(const std::string& folder) const {
  const std::string descriptors = root_.path(folder + "fd");
  return std::ranges::any_of(os::list_directory(descriptors).value_or({}), [&](const std::string& number) {
    return os::read_link(descriptors + "/" + number).value_or("").starts_with(device_prefix_);
  });
}

const std::string& ProcessNames::user_with_id(const std::string& id) {
  const auto [entry, is_new] = users_.try_emplace(id, id);
  if (!is_new) return entry->second;
  const std::string accounts = root_.text("etc/passwd");
  for (const std::string_view line : split_lines(accounts)) {
    const auto fields = split(line, ':');
    if (fields.size() > 2 && fields[2] == id) return entry->second = fields[0];
  }
  // Accounts from LDAP and the like are known only to the C library.
  const auto number = parse_integer(id);
  if (number && root_.is_this_host()) {
    entry->second = valid_utf8(os::user_name(static_cast<unsigned>(*number)).value_or(id));
  }
  return entry->second;
}

}  // namespace gpuscope
