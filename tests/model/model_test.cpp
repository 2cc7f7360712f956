#include <set>

#include <gmock/gmock.h>

#include "model/metric.hpp"
#include "model/pci_address.hpp"
#include "model/specs.hpp"
#include "model/topology.hpp"

namespace gpuscope {
namespace {

TEST(Catalogue, IdsAreUniqueAndEachHasASource) {
  std::set<std::string_view> ids;
  for (const MetricInfo& row : catalogue) {
    EXPECT_TRUE(ids.insert(row.id).second) << row.id;
    EXPECT_TRUE(std::ranges::any_of(metric_sources, [&](const MetricSource& s) {
      return !(row.*s.method).empty();
    })) << row.id;
  }
}

TEST(Reading, ANumberThatIsNotFiniteIsAFailure) {
  EXPECT_EQ(Reading(1).over(0), Reason::failed);
}

TEST(PciAddress, HasOneFormAndSortsByDomain) {
  EXPECT_EQ(parse_pci_address("0000000F:01:00.0"), "000f:01:00.0");
  EXPECT_EQ(parse_pci_address("3B:00"), "0000:3b:00.0");
  EXPECT_FALSE(parse_pci_address("3"));
  EXPECT_TRUE(pci_address_before("ffff:01:00.0", "10000:01:00.0"));
}

TEST(Specs, MatchByIdThenByTheExactName) {
  EXPECT_EQ(find_spec({.name = "NVIDIA H100 80GB HBM3", .pci_id = "10de:2331"})->model, "H100 PCIe");
  EXPECT_EQ(find_spec({.name = "NVIDIA H200"})->memory_gb_per_second, 4800);
  EXPECT_FALSE(find_spec({.name = "NVIDIA RTX A1000"}));
  EXPECT_FALSE(find_spec({}));
}

TEST(Topology, FollowsNvLinksAndThePcieTree) {
  const Gpu first{.pci_address = "a",
                  .numa_node = 0,
                  .pci_path = {"root", "port", "up", "down1"},
                  .nvlink_peers = {"b", "b"}};
  const auto to = [&](std::vector<std::string> path, int numa = 0, std::string address = "c") {
    return connection(
        first,
        {.index = 1, .pci_address = std::move(address), .numa_node = numa, .pci_path = std::move(path)});
  };
  EXPECT_EQ(to({"root"}, 0, "b"), "NV2");
  EXPECT_EQ(to({"root", "port", "up", "down2"}), "PIX");
  EXPECT_EQ(to({"root", "port", "up", "down2", "up2", "down3"}), "PXB");
  EXPECT_EQ(to({"root", "port2"}), "PHB");
  EXPECT_EQ(to({"root2", "port3"}), "NODE");
  EXPECT_EQ(to({"root2", "port3"}, 1), "SYS");
  EXPECT_EQ(to({}), "");
}

}  // namespace
}  // namespace gpuscope
