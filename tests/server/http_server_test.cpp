#include "server/http_server.hpp"

#include <gmock/gmock.h>

#include "support/http_client.hpp"
#include "support/program.hpp"

namespace gpuscope::test {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

class Http : public testing::Test {
 protected:
  void start(const HttpLimits& limits) {
    server = std::move(*HttpServer::listen({"127.0.0.1", 0}, limits));
    server->serve([](const HttpRequest& request) {
      return HttpResponse{.body = "<" + request.target + ">", .is_stream = request.path() == "/stream"};
    });
    port = std::stoi(server->url().substr(server->url().rfind(':') + 1));
  }

  std::unique_ptr<HttpServer> server;
  int port = 0;
};

TEST_F(Http, RefusesWhatIsTooLargeOrNotHttp) {
  start({.timeout = 1min});
  EXPECT_EQ(http_get(port, "/" + std::string(20'000, 'a')).status, 431);
  EXPECT_EQ(http_exchange(port, "POST / HTTP/1.1\r\nContent-Length: 5\r\n\r\n").status, 413);
  EXPECT_EQ(http_exchange(port, "POST / HTTP/1.1\r\nContent-Length: 99999999999\r\n\r\n").status, 413);
  EXPECT_EQ(http_exchange(port, "hello there\r\n\r\n").status, 400);
  EXPECT_EQ(http_get(port, "/fine").body, "</fine>");
}

TEST_F(Http, KeepsConnectionsAliveAndSendsNoBodyForHead) {
  start({.timeout = 1min});
  const Reply reply =
      http_exchange(port, "HEAD /one HTTP/1.1\r\n\r\nGET /two HTTP/1.1\r\nConnection: close\r\n\r\n");
  EXPECT_THAT(reply.headers, HasSubstr("Content-Length: 6"));
  EXPECT_THAT(reply.body, AllOf(testing::StartsWith("HTTP/1.1 200"), testing::EndsWith("</two>")));
}

TEST_F(Http, ClosesARequestThatNeverEnds) {
  start({.timeout = 100ms});
  EXPECT_EQ(http_exchange(port, "GET / HTTP/1.1\r\nHost: ").status, 0);
}

TEST_F(Http, LimitsConnectionsAndFreesThoseThatLeave) {
  start({.connections = 2, .timeout = 1min});
  {
    const std::array streams{Socket(port), Socket(port)};
    for (const Socket& stream : streams) {
      stream.send("GET /stream HTTP/1.1\r\n\r\n");
      stream.read_until("</stream>");
    }
    EXPECT_EQ(http_get(port, "/").status, 503);
  }
  EXPECT_TRUE(eventually([&] { return http_get(port, "/").status == 200; }));
}

TEST_F(Http, AStalledStreamDelaysNoOther) {
  start({.timeout = 1min});
  const Socket stalled(port);
  stalled.send("GET /stream HTTP/1.1\r\n\r\n");
  stalled.read_until("</stream>");
  server->broadcast([] { return std::string(32 << 20, 'x'); });
  const Socket reader(port);
  reader.send("GET /stream HTTP/1.1\r\n\r\n");
  reader.read_until("</stream>");
  ASSERT_EQ(http_get(port, "/").status, 200);
  server->broadcast([] { return "news"; });
  EXPECT_EQ(reader.read_until("news"), "news");
}

TEST(ListenAddress, LoopbackIsRecognisedAndLookAlikesAreNot) {
  for (const char* host : {"localhost:8000", "127.0.0.1", "127.1.2.3:1", "[::1]:8000"})
    EXPECT_TRUE(is_loopback(host)) << host;
  for (const char* host : {"127.0.0.1.example", "127.a.b.example", "0.0.0.0", "::"})
    EXPECT_FALSE(is_loopback(host)) << host;
  EXPECT_EQ(parse_listen_address("[::1]:80")->host, "::1");
  EXPECT_EQ(parse_listen_address("9000")->host, "127.0.0.1");
}

}  // namespace
}  // namespace gpuscope::test
