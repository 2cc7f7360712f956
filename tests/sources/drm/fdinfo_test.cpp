#include "sources/drm/fdinfo.hpp"

#include <gmock/gmock.h>

#include "base/units.hpp"
#include "support/corpus.hpp"

namespace gpuscope {
namespace {

TEST(Fdinfo, ReadsI915) {
  const auto client = parse_fdinfo(
      "drm-driver:\ti915\ndrm-client-id:\t12\ndrm-pdev:\t0000:0B:00.0\ndrm-total-system0:\t4096\n"
      "drm-total-local0:\t9 MiB\ndrm-resident-local0:\t2 MiB\ndrm-resident-local1:\t8 KiB\n"
      "drm-resident-stolen-local0:\t1 MiB\ndrm-engine-render:\t500 ns\ndrm-engine-video:\t0 ns\n"
      "drm-engine-capacity-video:\t2\n");
  ASSERT_TRUE(client);
  EXPECT_EQ(client->pci_address, "0000:0b:00.0");
  EXPECT_EQ(client->id, "12");
  EXPECT_EQ(client->device_bytes, 2 * mebibyte + 8 * kibibyte);
  EXPECT_EQ(client->system_bytes, 4096);
  EXPECT_THAT(client->engines, testing::ElementsAre(testing::Key("render"), testing::Key("video")));
  EXPECT_EQ(client->engines.at("render").busy, 500);
  EXPECT_EQ(client->engines.at("video").capacity, 2);
}

TEST(Fdinfo, ARegionUnderTwoNamesCountsOnce) {
  EXPECT_EQ(
      parse_fdinfo("drm-driver: amdgpu\ndrm-resident-vram: 3 KiB\ndrm-memory-vram: 3 KiB\n")->device_bytes,
      3072);
}

TEST(Fdinfo, SkipsWhatItDoesNotUnderstand) {
  EXPECT_FALSE(parse_fdinfo("pos:\t0\nflags:\t02\n"));
  const auto client = parse_fdinfo(
      "drm-driver: x\nnoise\ndrm-memory-vram: 3 pages\ndrm-engine-gfx: -1 ns\ndrm-cycles-a: 5\n");
  EXPECT_EQ(client->device_bytes, Reason::unsupported);
  EXPECT_TRUE(client->engines.empty());
}

using FdinfoCorpus = test::CorpusTest;

TEST_F(FdinfoCorpus, Xe) {
  const auto client = parse_fdinfo(corpus_file("drm-fdinfo/xe-kernel-doc-example.txt"));
  ASSERT_TRUE(client);
  EXPECT_EQ(client->pci_address, "0000:03:00.0");
  EXPECT_EQ(client->id, "3");
  EXPECT_EQ(client->device_bytes, 23992 * kibibyte);
  EXPECT_EQ(client->system_bytes, 192 * kibibyte);
  EXPECT_EQ(client->engines.size(), 5U);
  EXPECT_EQ(client->engines.at("rcs").busy, 28257900);
  EXPECT_EQ(client->engines.at("rcs").total_cycles, 7655183225);
  EXPECT_EQ(client->engines.at("ccs").capacity, 4);
}

}  // namespace
}  // namespace gpuscope
