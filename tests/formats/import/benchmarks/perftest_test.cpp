#include "formats/import/benchmarks/judged.hpp"

namespace gpuscope::test {
namespace {

std::string write_test(const std::string& unit, const std::string& rows) {
  return "  RDMA_Write BW Test\n #bytes  #iterations  BW peak[" + unit + "]  BW average[" + unit +
         "]  MsgRate[Mpps]\n" + rows;
}

TEST(Perftest, GivesGigabitsAtTheLargestSize) {
  const JudgedLog log(
      write_test("MB/sec", " 2  1000  9.00  8.00  4.1\n 65536  1000  46000.00  45000.00  0.72\n"));
  EXPECT_NEAR(log.measured("rdma-write").value, 0.72e6 * 65536 * 8 / 1e9, 0.01);
  EXPECT_EQ(log.verdict(), "pass");
}

TEST(Perftest, NeedsThePortsRateToFail) {
  const std::string text = write_test("Gb/sec", " 65536  1000  130.00  129.00  0.24\n");
  EXPECT_EQ(JudgedLog(text).verdict(), "not_tested");
  EXPECT_EQ(JudgedLog(text, {.fabric_gbit_per_second = 400}).verdict(), "fail");
  const std::string small = write_test("Gb/sec", " 64  1000  2.10  2.00  3.9\n");
  EXPECT_EQ(JudgedLog(small, {.fabric_gbit_per_second = 400}).verdict(), "not_tested");
  EXPECT_EQ(JudgedLog(write_test("Gb/sec", " Completion with error at client\n")).verdict(), "fail");
}

TEST(Perftest, GivesLatencyAtTheSmallestSize) {
  const std::string text =
      "  RDMA_Read Latency Test\n #bytes #iterations t_min[usec] t_max[usec] t_typical[usec] t_avg[usec] "
      "t_stdev[usec] 99% percentile[usec] 99.9% percentile[usec]\n"
      " 2 1000 2.50 9.00 2.70 2.80 0.10 3.00 9.00\n 4096 1000 4.50 9.00 4.70 4.80 0.10 5.00 9.00\n";
  EXPECT_EQ(JudgedLog(text).measured("rdma-read-latency").value, 2.7);
  EXPECT_EQ(JudgedLog(text, {.floors = {{"rdma-read-latency", 3}}}).verdict(), "pass");
  EXPECT_EQ(JudgedLog(text, {.floors = {{"rdma-read-latency", 2}}}).verdict(), "fail");
}

}  // namespace
}  // namespace gpuscope::test
