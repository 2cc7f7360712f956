// Requests, responses and addresses, free of any network library.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.hpp"

namespace gpuscope {

struct HttpRequest {
  std::string method;
  std::string target;  // the path and the query
  std::string host;

  std::string_view path() const;
  std::optional<std::string_view> parameter(std::string_view name) const;
};

struct HttpResponse {
  unsigned status = 200;
  std::string_view content_type = "text/plain; charset=utf-8";
  std::string body;
  // The connection stays open after the body, for what the server broadcasts.
  bool is_stream = false;
};

struct ListenAddress {
  std::string host;
  std::uint16_t port = 0;
};

// "127.0.0.1:8000", "[::1]:8000", "localhost:8000", or a port alone for loopback.
Result<ListenAddress> parse_listen_address(std::string_view text);
// For a bare host, or one with a port as in a Host header.
bool is_loopback(std::string_view host);

}  // namespace gpuscope
