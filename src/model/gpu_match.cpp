#include "model/gpu_match.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "base/text.hpp"

namespace gpuscope {
namespace {

using Matches = std::vector<std::optional<std::size_t>>;

// What identifies each GPU of a list. A key is empty where it says nothing.
struct GpuKeys {
  std::vector<std::string> uuids;
  std::vector<std::string> addresses;
};

void blank_repeats(std::vector<std::string>& keys) {
  std::map<std::string, int> counts;
  for (const std::string& key : keys) ++counts[key];
  for (std::string& key : keys) {
    if (counts[key] > 1) key.clear();
  }
}

// People hide UUIDs behind zeros, x's or a word.
std::string uuid_key(const Gpu& gpu) {
  std::string key = lowercase(gpu.uuid);
  if (key.starts_with("gpu-")) key.erase(0, 4);
  if (key.starts_with("0x")) key.erase(0, 2);
  const bool is_real = key.find_first_not_of("0123456789abcdef-") == std::string::npos &&
                       key.find_first_not_of("0-") != std::string::npos;
  return is_real ? key : "";
}

GpuKeys keys_of(const std::vector<Gpu>& gpus) {
  GpuKeys keys;
  for (const Gpu& gpu : gpus) {
    keys.uuids.push_back(uuid_key(gpu));
    keys.addresses.push_back(gpu.pci_address);
  }
  blank_repeats(keys.uuids);
  blank_repeats(keys.addresses);
  return keys;
}

// AMD's tools give one GPU ids of two lengths, so only ids of one length can disagree.
bool uuids_differ(const std::string& left, const std::string& right) {
  return !left.empty() && left.size() == right.size() && left != right;
}

bool addresses_differ(const std::string& left, const std::string& right) {
  return !left.empty() && !right.empty() && left != right;
}

bool vendors_differ(const Gpu& left, const Gpu& right) {
  return left.vendor != right.vendor && left.vendor != Vendor::other && right.vendor != Vendor::other;
}

// The first word with a digit: "h100", "4090". Empty where the name was shortened before that word ends.
std::string model_word(std::string_view name) {
  const std::size_t digit = name.find_first_of("0123456789");
  if (digit == std::string_view::npos) return "";
  const std::size_t start = name.find_last_of(" -", digit) + 1;
  const std::string_view word = name.substr(start, name.find_first_of(" -", digit) - start);
  return contains(word, "..") ? "" : lowercase(word);
}

// Only NVIDIA's tools agree with each other on names.
bool models_differ(const Gpu& left, const Gpu& right) {
  if (left.vendor != Vendor::nvidia || right.vendor != Vendor::nvidia) return false;
  const std::string first = model_word(left.name);
  const std::string second = model_word(right.name);
  return !first.empty() && !second.empty() && first != second;
}

class GpuMatcher {
 public:
  GpuMatcher(const Inventory& known, const Inventory& other)
      : known_(known),
        other_(other),
        known_keys_(keys_of(known.gpus)),
        other_keys_(keys_of(other.gpus)),
        matches_(other.gpus.size()),
        taken_(known.gpus.size()) {}

  Result<Matches> match() {
    pair_where([&](std::size_t k, std::size_t o) {
      return !other_keys_.uuids[o].empty() && known_keys_.uuids[k] == other_keys_.uuids[o];
    });
    pair_where([&](std::size_t k, std::size_t o) {
      return !other_keys_.addresses[o].empty() && known_keys_.addresses[k] == other_keys_.addresses[o];
    });
    const bool shares_gpu = std::ranges::count(taken_, true) > 0;
    pair_where([&](std::size_t k, std::size_t o) {
      const Gpu& gpu = known_.gpus[k];
      if (gpu.index != other_.gpus[o].index || vendors_differ(gpu, other_.gpus[o])) return false;
      // Indices shift when a GPU is lost, and start again in a filtered list or a container.
      const bool may_shift = shares_gpu || !is_whole_list(known_);
      if (uuids_differ(known_keys_.uuids[k], other_keys_.uuids[o])) return !may_shift && !is_filtered(other_);
      if (addresses_differ(known_keys_.addresses[k], other_keys_.addresses[o])) {
        return !may_shift && is_whole_list(other_);
      }
      return true;
    });
    for (std::size_t o = 0; o < matches_.size(); ++o) {
      if (!matches_[o]) continue;
      if (auto same = check_same(*matches_[o], o); !same) return same.error();
    }
    return matches_;
  }

 private:
  static bool is_filtered(const Inventory& inventory) {
    return inventory.attached_gpus > static_cast<int>(inventory.gpus.size());
  }

  template <class Test>
  void pair_where(Test test) {
    for (std::size_t o = 0; o < matches_.size(); ++o) {
      for (std::size_t k = 0; k < taken_.size() && !matches_[o]; ++k) {
        if (taken_[k] || !test(k, o)) continue;
        taken_[k] = true;
        matches_[o] = k;
      }
    }
  }

  Result<> check_same(std::size_t k, std::size_t o) const {
    const Gpu& gpu = known_.gpus[k];
    const Gpu& other = other_.gpus[o];
    const auto clash = [&](const std::string& first, const std::string& second) {
      return bad_input(fmt::format("GPU {} is {} in one and {} in the other", gpu.index, first, second));
    };
    if (!other_keys_.uuids[o].empty() && known_keys_.uuids[k] == other_keys_.uuids[o]) return {};
    if (models_differ(gpu, other) || vendors_differ(gpu, other)) return clash(gpu.name, other.name);
    if (uuids_differ(known_keys_.uuids[k], other_keys_.uuids[o])) return clash(gpu.uuid, other.uuid);
    if (addresses_differ(known_keys_.addresses[k], other_keys_.addresses[o])) {
      return clash("at " + gpu.pci_address, "at " + other.pci_address);
    }
    return {};
  }

  const Inventory& known_;
  const Inventory& other_;
  GpuKeys known_keys_;
  GpuKeys other_keys_;
  Matches matches_;
  std::vector<bool> taken_;
};

}  // namespace

bool is_whole_list(const Inventory& inventory) {
  return inventory.lists_all_gpus && inventory.attached_gpus <= static_cast<int>(inventory.gpus.size());
}

Result<Matches> match_gpus(const Inventory& known, const Inventory& other) {
  return GpuMatcher(known, other).match();
}

}  // namespace gpuscope
