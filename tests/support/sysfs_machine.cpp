#include "support/sysfs_machine.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <thread>

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "sources/pci/scan.hpp"
#include "sources/sysfs/source.hpp"
#include "support/native.hpp"
#include "support/printers.hpp"

namespace gpuscope::test {

void SysfsMachine::write_all(const std::string& folder, const Files& files) const {
  for (const auto& [name, content] : files) write(folder + name, content + "\n");
}

std::string SysfsMachine::add_drm_device(const PciDevice& device, const std::string& node) const {
  std::string folder = add_pci_device(device);
  link(folder + "drm/" + node + "/device", "../../../" + device.address);
  link("sys/class/drm/" + node, "../../../" + folder + "drm/" + node);
  return folder;
}

void SysfsMachine::add_process(int pid, const std::string& name) const {
  write_all(fmt::format("proc/{}/", pid), {{"comm", name}, {"status", "Uid:\t1000\t1000\t1000\t1000"}});
  link(fmt::format("proc/{}/fd/0", pid), "/dev/null");
}

void SysfsMachine::open_node(int pid, int descriptor, const std::string& node,
                             const std::string& fdinfo) const {
  link(fmt::format("proc/{}/fd/{}", pid, descriptor), node);
  write(fmt::format("proc/{}/fdinfo/{}", pid, descriptor), "pos:\t0\nflags:\t02100002\n" + fdinfo);
}

void SysfsMachine::break_file(const std::string& relative) const {
  remove(relative);
  write(relative + "/a-folder-cannot-be-read", "");
}

SourceReport SysfsMachine::sample(Duration after) {
  if (!source_) {
    std::vector<Gpu> gpus = scan_pci(root()).gpus;
    std::erase_if(gpus, [](const Gpu& gpu) { return !read_through_sysfs(gpu); });
    source_ = make_sysfs_source(root(), std::move(gpus));
  }
  now_ += after;
  return source_->sample(now_);
}

struct Tripwire::Watcher {
  // Held from a reader's release until it is noted, since the reader goes on at once.
  std::mutex turn;
  bool opened = false;
  std::atomic<bool> stops = false;
  std::thread thread;
};

Tripwire::Tripwire(const Scratch& scratch, const std::string& relative)
    : watcher_(std::make_unique<Watcher>()) {
  const std::string path = scratch.write(relative, "");
  scratch.remove(relative);
  make_fifo(path);
  watcher_->thread = std::thread([path, &watcher = *watcher_] {
    while (!watcher.stops) {
      if (const std::scoped_lock lock(watcher.turn); release_fifo_reader(path)) watcher.opened = true;
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  });
}

Tripwire::~Tripwire() {
  watcher_->stops = true;
  watcher_->thread.join();
}

bool Tripwire::was_opened() const {
  const std::scoped_lock lock(watcher_->turn);
  return watcher_->opened;
}

void expect_figures(const Readings& readings, const std::vector<Figure>& figures) {
  for (const auto& [metric, expected] : figures) {
    if (expected && readings[metric]) {
      EXPECT_NEAR(*readings[metric], *expected, 1e-6) << metric->id;
    } else {
      EXPECT_EQ(readings[metric], expected) << metric->id;
    }
  }
}

void expect_only_figures(const Readings& readings, const std::vector<Figure>& figures) {
  expect_figures(readings, figures);
  for (const Metric metric : Metric::all(Scope::gpu)) {
    if (std::ranges::find(figures, metric, &Figure::metric) != figures.end()) continue;
    EXPECT_EQ(readings[metric], Reason::unsupported) << metric->id;
  }
}

void put_number(std::string& bytes, std::size_t offset, std::size_t width, std::uint64_t value) {
  for (std::size_t i = 0; i < width; ++i) bytes.at(offset + i) = static_cast<char>(value >> 8 * i);
}

}  // namespace gpuscope::test
