// A made-up machine with the sysfs source running on it, and a clock that the test moves.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "sources/source.hpp"
#include "support/scratch.hpp"

namespace gpuscope::test {

class SysfsMachine : public Scratch {
 public:
  using Files = std::vector<std::pair<std::string, std::string>>;

  // Each gets the line break that the kernel would add. `folder` ends in a slash.
  void write_all(const std::string& folder, const Files& files) const;
  // A PCI device with a render node. Returns its folder.
  std::string add_drm_device(const PciDevice& device, const std::string& node = "renderD128") const;
  void add_process(int pid, const std::string& name) const;
  void open_node(int pid, int descriptor, const std::string& node, const std::string& fdinfo = "") const;
  // Makes reading the file fail, even for root.
  void break_file(const std::string& relative) const;
  void enter_pid_namespace() const { link("proc/self/ns/pid", "pid:[4026532999]"); }

  // The first call scans the bus and starts the source.
  SourceReport sample(Duration after = std::chrono::seconds(1));
  GpuSample first_gpu(Duration after = std::chrono::seconds(1)) { return sample(after).samples.at(0); }

 private:
  std::unique_ptr<Source> source_;
  Instant now_;
};

// A FIFO in place of a file, which tells whether anyone opened it. A reader gets an empty file.
class Tripwire {
 public:
  Tripwire(const Scratch& scratch, const std::string& relative);
  Tripwire(const Tripwire&) = delete;
  Tripwire& operator=(const Tripwire&) = delete;
  ~Tripwire();

  bool was_opened() const;

 private:
  struct Watcher;
  std::unique_ptr<Watcher> watcher_;
};

struct Figure {
  Metric metric;
  Reading reading;
};
void expect_figures(const Readings& readings, const std::vector<Figure>& figures);
// As well, every other metric must be unsupported.
void expect_only_figures(const Readings& readings, const std::vector<Figure>& figures);

// Writes a little-endian number into a binary table.
void put_number(std::string& bytes, std::size_t offset, std::size_t width, std::uint64_t value);

}  // namespace gpuscope::test
