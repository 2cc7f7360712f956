#include "sources/drm/clients.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "model/pci_address.hpp"
#include "os/files.hpp"
#include "sources/pci/scan.hpp"

namespace gpuscope {
namespace {

Reading sum_of_known(Reading left, Reading right) {
  return left && right ? Reading(*left + *right) : left.otherwise(right);
}

// The time that some clients kept each engine busy.
class EngineShares {
 public:
  // `earlier` is null for a client that is new.
  void add(const DrmClient& client, const DrmClient* earlier, double seconds) {
    for (const auto& [name, engine] : client.engines) {
      const bool had_engine = earlier != nullptr && earlier->engines.contains(name);
      const DrmEngine before = had_engine ? earlier->engines.at(name) : DrmEngine{};
      const double whole = engine.total_cycles
                               ? *engine.total_cycles - before.total_cycles.value_or(*engine.total_cycles)
                               : seconds * 1e9;
      if (earlier == nullptr || whole <= 0) {
        stale_ = true;
      } else {
        percent_[name] += 100 * (engine.busy - before.busy) / whole / engine.capacity;
      }
    }
  }

  Reading busiest_percent() const {
    if (stale_) return Reason::stale;
    Reading busiest;
    for (const auto& [name, percent] : percent_) {
      busiest = std::clamp(percent, busiest.value().value_or(0), 100.0);
    }
    return busiest;
  }

 private:
  std::map<std::string, double> percent_;
  bool stale_ = false;
};

// A counter may step back for a while; it must catch up before it counts again.
void hold_high_values(DrmClient& client, const DrmClient& earlier) {
  for (const auto& [name, before] : earlier.engines) {
    DrmEngine& engine = client.engines.try_emplace(name, before).first->second;
    engine.busy = std::max(engine.busy, before.busy);
  }
}

struct ProcessTally {
  Reading device_bytes, system_bytes;
  EngineShares shares;
  std::set<std::string> engines_used;

  DrmProcess finished(int pid) const {
    // Intel's render engine also runs compute work, so it tells nothing.
    const bool graphics = engines_used.contains("gfx");
    const bool compute = engines_used.contains("compute") || engines_used.contains("ccs");
    const std::string_view plus = compute && graphics ? "+" : "";
    return {
        .process = {.pid = pid,
                    .type = fmt::format("{}{}{}", compute ? "compute" : "", plus, graphics ? "graphics" : ""),
                    .memory_bytes = device_bytes,
                    .busy_percent = shares.busiest_percent()},
        .system_bytes = system_bytes,
        .has_run = !engines_used.empty()};
  }
};

struct GpuTally {
  std::map<int, ProcessTally> processes;
  EngineShares shares;

  void add(int pid, const DrmClient& client, const DrmClient* earlier, double seconds) {
    ProcessTally& process = processes[pid];
    process.device_bytes = sum_of_known(process.device_bytes, client.device_bytes);
    process.system_bytes = sum_of_known(process.system_bytes, client.system_bytes);
    for (const auto& [name, engine] : client.engines) {
      if (engine.busy > 0) process.engines_used.insert(name);
    }
    process.shares.add(client, earlier, seconds);
    shares.add(client, earlier, seconds);
  }
};

}  // namespace

Process DrmProcess::with_system_memory() const {
  Process whole = process;
  whole.memory_bytes = sum_of_known(process.memory_bytes, system_bytes);
  return whole;
}

std::map<std::string, DrmUsage> DrmClients::read(const OpenDevices& open, const std::set<std::string>& awake,
                                                 bool some_asleep, Instant now) {
  std::map<std::string, DrmUsage> usages;
  for (const std::string& address : awake) usages[address].missing = open.missing();

  std::map<std::string, std::string> addresses;  // by node
  std::map<Key, Held> clients;
  for (const OpenDevice& file : open.all()) {
    if (!file.node.starts_with("/dev/dri/")) continue;
    if (!addresses.contains(file.node)) addresses[file.node] = address_of(file.node, awake);
    const std::string& node_address = addresses[file.node];
    if (node_address.empty() ? some_asleep : !awake.contains(node_address)) continue;

    const auto fdinfo = root_.read(fmt::format("proc/{}/fdinfo/{}", file.pid, file.descriptor));
    if (!fdinfo) continue;
    auto client = parse_fdinfo(*fdinfo);
    const std::string address = client && !client->pci_address.empty() ? client->pci_address : node_address;
    if (!awake.contains(address)) continue;
    if (!client) {
      usages[address].missing = Reason::unsupported;
      continue;
    }
    // Descriptors that were duplicated, inherited or passed on name one client. The lowest id is most often
    // the parent's.
    const Key key(address, client->id.empty() ? fmt::format("{}/{}", file.pid, file.descriptor) : client->id);
    const auto [held, is_new] = clients.try_emplace(key, Held{file.pid, std::move(*client)});
    if (!is_new && only_passes_on(held->second.pid, now)) held->second.pid = file.pid;
  }

  std::map<std::string, GpuTally> tallies;
  for (auto& [key, held] : clients) {
    const DrmClient* earlier = earlier_.contains(key) ? &earlier_.at(key).client : nullptr;
    if (earlier != nullptr) hold_high_values(held.client, *earlier);
    tallies[key.first].add(held.pid, held.client, earlier, in_seconds(now - earlier_time_));
  }
  for (const auto& [address, tally] : tallies) {
    DrmUsage& usage = usages[address];
    usage.busy_percent = tally.shares.busiest_percent();
    for (const auto& [pid, process] : tally.processes) {
      names_.describe(usage.processes.emplace_back(process.finished(pid)).process, now);
    }
  }
  earlier_ = std::move(clients);
  earlier_time_ = now;
  return usages;
}

// Empty for a node that was renamed for a container, or that belongs to a partition of a GPU.
std::string DrmClients::address_of(std::string_view node, const std::set<std::string>& awake) const {
  const std::string_view name = os::base_name(node);
  const std::string device = root_.link(fmt::format("sys/class/drm/{}/device", name));
  if (const std::string_view last = os::base_name(device); parse_pci_address(last) == last) {
    return std::string(last);
  }
  const auto found = std::ranges::find_if(awake, [&](const std::string& address) {
    return root_.exists(pci_file(address, "drm/").append(name));
  });
  return found == awake.end() ? "" : *found;
}

// systemd opens the display's device for the compositor, and keeps copies of the descriptor.
bool DrmClients::only_passes_on(int pid, Instant now) {
  Process process{.pid = pid};
  names_.describe(process, now);
  return process.name == "systemd" || process.name == "systemd-logind";
}

}  // namespace gpuscope
