#include "support/http_client.hpp"

#include <arpa/inet.h>
#include <sys/socket.h>

#include <array>

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "base/text.hpp"

namespace gpuscope::test {

Socket::Socket(int port) : descriptor_(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  const timeval patience{.tv_sec = 120};
  ::setsockopt(descriptor_.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  const sockaddr_in address{.sin_family = AF_INET,
                            .sin_port = htons(static_cast<std::uint16_t>(port)),
                            .sin_addr = {htonl(INADDR_LOOPBACK)}};
  if (::connect(descriptor_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    throw std::runtime_error(fmt::format("nothing listens on port {}", port));
  }
}

void Socket::send(std::string_view bytes) const {
  ::send(descriptor_.get(), std::to_address(bytes.begin()), bytes.size(), MSG_NOSIGNAL);
}

std::string Socket::read_until(std::string_view text) const {
  std::string received;
  while (text.empty() || !contains(received, text)) {
    std::array<char, 65536> block;
    const ssize_t count = ::read(descriptor_.get(), block.data(), block.size());
    if (count < 0 && errno == EAGAIN) ADD_FAILURE() << "the server neither answered nor closed";
    if (count <= 0) break;
    received.append(block.data(), static_cast<std::size_t>(count));
  }
  return received;
}

Reply http_exchange(int port, std::string_view request) {
  const Socket socket(port);
  socket.send(request);
  const std::string response = socket.read_until();
  const std::size_t gap = response.find("\r\n\r\n");
  if (gap == std::string::npos) return {};
  return {std::stoi(response.substr(9, 3)), response.substr(0, gap), response.substr(gap + 4)};
}

Reply http_get(int port, std::string_view target) {
  return http_exchange(
      port, fmt::format("GET {} HTTP/1.1\r\nHost: 127.0.0.1\r\nConnection: close\r\n\r\n", target));
}

}  // namespace gpuscope::test
