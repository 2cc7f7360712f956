// ibstat, ibstatus and ibv_devinfo. Each prints a heading for an adapter or a port, then "key: value" lines.
#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "formats/import/format.hpp"
#include "model/fabric_text.hpp"

namespace gpuscope {
namespace {

std::string_view first_quoted(std::string_view line) {
  const auto pieces = split(line, '\'');
  return pieces.size() >= 3 ? pieces[1] : "";
}

bool is_ibstat_heading(std::string_view line) {
  return line.starts_with("CA '") || line.starts_with("CA: '");
}

bool is_ibstat_panic(std::string_view line) {
  return line.starts_with("ibpanic:") && contains(line, "stat of IB device '");
}

bool recognises_ibstat(std::string_view line) {
  line = trim(line);
  return is_ibstat_heading(line) || is_ibstat_panic(line);
}

bool recognises_ibstatus(std::string_view line) {
  return trim(line).starts_with("Infiniband device '");
}

bool recognises_ibv_devinfo(std::string_view line) {
  return trim(line).starts_with("hca_id:");
}

// ibv_devinfo's "LINK_UP (5)".
std::string physical_state_from_verbs(std::string_view text) {
  constexpr auto states = std::to_array<KeyValue>(
      {{"LINK_UP", "LinkUp"}, {"POLLING", "Polling"}, {"DISABLED", "Disabled"}, {"SLEEP", "Sleep"}});
  const std::string_view word = text.substr(0, text.find(' '));
  const auto* found = std::ranges::find(states, word, &KeyValue::key);
  return std::string(found == states.end() ? word : found->value);
}

class PortListing {
 public:
  void read_line(std::string_view line) {
    const auto pair = split_pair(line, ':');
    if (is_ibstat_heading(line)) {
      begin_adapter(first_quoted(line));
    } else if (recognises_ibstatus(line)) {
      begin_adapter(first_quoted(line));
      const auto words = split_words(line);
      if (words.size() >= 6) begin_port(words[words.size() - 2]);
    } else if (is_ibstat_panic(line)) {
      end_adapter();
      keep({.device = std::string(first_quoted(line)), .unreadable = true});
      is_cut_ = true;
    } else if (pair && pair->key == "hca_id") {
      begin_adapter(pair->value);
    } else if (pair && !adapter_.device.empty()) {
      read_pair(*pair);
    }
  }

  Result<Imported> finish() {
    end_adapter();
    if (ports_.empty())
      return bad_input("the list of InfiniBand ports ends before the state of its first port");
    Imported imported{.is_cut = is_cut_};
    // Merging lets a later run of the tool replace an earlier one.
    merge_platforms(imported.capture.platform, {.fabric_ports = std::move(ports_)});
    return imported;
  }

 private:
  void read_pair(KeyValue pair) {
    const auto [key, value] = pair;
    if (key.starts_with("Port ") && value.empty() && parse_port_number(key.substr(5))) {
      begin_port(key.substr(5));
    } else if (key == "port") {
      begin_port(value);
    } else if (port_) {
      read_port_fact(*port_, lowercase(key), value);
    } else if (key == "CA type") {
      adapter_.model = value;
    } else if (key == "vendor_part_id") {
      adapter_.model = std::string("MT").append(value);
    } else if (key == "vendor_id") {
      is_mellanox_ = parse_hex(value) == 0x02c9U;
    } else if (key == "board_id") {
      adapter_.board = value;
    } else if (key == "Firmware version" || key == "fw_ver") {
      adapter_.firmware = value;
    } else if (key == "System image GUID" || key == "sys_image_guid") {
      adapter_.card = cards_.number_of(value);
    } else if (key == "Number of ports" || key == "phys_port_cnt") {
      ports_to_come_ = parse_port_number(value).value_or(1);
    }
  }

  void read_port_fact(FabricPort& port, const std::string& key, std::string_view value) {
    if (key == "state") {
      port.state = parse_port_state(value);
    } else if (key == "physical state" || key == "phys state") {
      port.physical_state = parse_physical_state(value);
    } else if (key == "phys_state") {
      port.physical_state = physical_state_from_verbs(value);
    } else if (key == "rate") {
      port.rate_gbit_per_second = parse_port_rate(value);
    } else if (key == "active_width") {
      lanes_ = parse_number(value.substr(0, value.find('X'))).value_or(0);
    } else if (key == "active_speed" && lanes_ > 0 && contains(value, "Gbps")) {
      port.rate_gbit_per_second = parse_port_rate(value).times(lanes_);
    } else if (key == "link layer" || key == "link_layer") {
      if (value == "InfiniBand" || value == "IB") port.link_layer = "InfiniBand";
      if (value == "Ethernet" || value == "Unknown" || value == "Unspecified") port.link_layer = value;
    }
  }

  void begin_adapter(std::string_view device) {
    end_adapter();
    adapter_.device = device;
    ports_to_come_ = 1;
  }

  void end_adapter() {
    end_port();
    is_cut_ = is_cut_ || ports_to_come_ > 0;
    adapter_ = {};
    ports_to_come_ = 0;
    is_mellanox_ = true;
  }

  void begin_port(std::string_view number_text) {
    end_port();
    const auto number = parse_port_number(number_text);
    if (!number || adapter_.device.empty()) return;
    port_ = adapter_;
    port_->number = *number;
    if (!is_mellanox_ && port_->model.starts_with("MT")) port_->model.erase(0, 2);
    lanes_ = 0;
    --ports_to_come_;
  }

  void end_port() {
    if (!port_) return;
    // The link layer comes after the rate, so without it "400" may have been cut to "40".
    if (port_->link_layer.empty()) {
      is_cut_ = true;
      port_->rate_gbit_per_second = {};
    }
    if (!port_->state.empty()) keep(std::move(*port_));
    port_.reset();
  }

  void keep(FabricPort port) {
    if (!port.device.empty()) ports_.push_back(std::move(port));
  }

  std::vector<FabricPort> ports_;
  FabricPort adapter_;  // what its ports have in common
  std::optional<FabricPort> port_;
  CardNumbers cards_;
  int ports_to_come_ = 0;
  double lanes_ = 0;
  bool is_mellanox_ = true;
  bool is_cut_ = false;
};

Result<Imported> read_port_listing(Lines lines) {
  PortListing listing;
  for (const std::string_view line : lines) listing.read_line(trim(line));
  return listing.finish();
}

}  // namespace

extern const ImportFormat ibstat_format{"ibstat", recognises_ibstat, read_port_listing};
extern const ImportFormat ibstatus_format{"ibstatus", recognises_ibstatus, read_port_listing};
extern const ImportFormat ibv_devinfo_format{"ibv_devinfo", recognises_ibv_devinfo, read_port_listing};

}  // namespace gpuscope
