// Readers of the messages that matter. Each returns whether the message was its own.
#pragma once

#include <string>
#include <string_view>

#include "formats/import/log/tally.hpp"

namespace gpuscope::klog {

// What a report of several lines has said so far.
struct Thread {
  std::string gpu;         // the one that NVRM last introduced
  std::string aer_source;  // counted from the port's line, so not to be counted from its own
  std::string aer_port;    // the last with an uncorrected error
  LogSeverity firmware_severity = LogSeverity::unstated;
  bool in_pcie_section = false;
};

struct Message {
  const LogLine& line;
  Tally& tally;
  Thread& thread;

  void record(Sighting sighting, double count = 1) const { tally.add(std::move(sighting), line, count); }
};

// "mlx5_core 0000:9c:00.0: text"
struct DeviceMessage {
  std::string_view driver;
  std::string_view address;
  std::string_view text;
};

// The PCI address that the text begins with, in any of the drivers' forms; empty if there is none.
std::string leading_address(std::string_view text);

// `text` follows "NVRM: ".
void read_nvrm(const Message& message, std::string_view text);
bool read_sxid(const Message& message);
bool read_fabric_manager(const Message& message);
bool read_service(const Message& message);
bool read_host_error(const Message& message);
bool read_pcie(const Message& message, const DeviceMessage& device);
void read_adapter(const Message& message, const DeviceMessage& device);
void read_amdgpu(const Message& message, const DeviceMessage& device);
void read_intel(const Message& message, const DeviceMessage& device);

}  // namespace gpuscope::klog
