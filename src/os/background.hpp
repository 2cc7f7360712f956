// Work that may block for ever, such as a read of a stuck process's memory or a look-up in LDAP.
#pragma once

#include <future>
#include <thread>
#include <utility>

namespace gpuscope::os {

// Unlike std::async's, this future can be dropped without waiting. The job must own all that it uses.
template <class Job>
auto run_detached(Job job) {
  std::packaged_task<decltype(job())()> task(std::move(job));
  auto result = task.get_future();
  std::thread(std::move(task)).detach();
  return result;
}

}  // namespace gpuscope::os
