#pragma once

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "benchmarks/harness/trial.hpp"

namespace bench::sockets {

inline sockaddr_in loopback(std::uint16_t port = 0) {
  return {
      .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}, .sin_zero = {}};
}

inline std::uint16_t port_of(int socket) {
  sockaddr_in at{};
  socklen_t size = sizeof at;
  check(::getsockname(socket, reinterpret_cast<sockaddr*>(&at), &size) == 0, "a socket has an address");
  return ntohs(at.sin_port);
}

/// Where BBR is the default, its pacing makes some connections cost twice as much as others. Linux always
/// allows Reno, and a listener's connections inherit it.
inline void use_reno(int socket) {
  constexpr std::string_view name = "reno";
  check(::setsockopt(socket, IPPROTO_TCP, TCP_CONGESTION, name.data(), name.size()) == 0, "TCP can use Reno");
}

/// Raises the process's limit, if it can.
inline bool may_open(std::size_t descriptors) {
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0) return false;
  limit.rlim_cur = std::max<rlim_t>(limit.rlim_cur, descriptors);
  return ::setrlimit(RLIMIT_NOFILE, &limit) == 0;
}

/// A blocking socket that is connected to 127.0.0.1.
class client {
 public:
  client(int type, std::uint16_t port) : native_{::socket(AF_INET, type | SOCK_CLOEXEC, 0)} {
    set(SOL_SOCKET, SO_RCVTIMEO, timeval{.tv_sec = 20, .tv_usec = 0});
    if (type == SOCK_STREAM) {
      use_reno(native_);
      set(IPPROTO_TCP, TCP_NODELAY, 1);
      set(SOL_SOCKET, SO_LINGER,
          linger{.l_onoff = 1, .l_linger = 0});  // or closed ones would use up the ports
    }
    const sockaddr_in to = loopback(port);
    check(::connect(native_, reinterpret_cast<const sockaddr*>(&to), sizeof to) == 0, "a client connects");
  }
  client(client&& other) noexcept : native_{std::exchange(other.native_, -1)} {}
  client& operator=(client&&) = delete;
  ~client() {
    if (native_ >= 0) ::close(native_);
  }

  void send(std::string_view bytes) const {
    check(::send(native_, bytes.data(), bytes.size(), MSG_NOSIGNAL) == std::ssize(bytes), "a client sends");
  }
  [[nodiscard]] std::size_t send_some(std::string_view bytes) const {
    const ssize_t count = ::send(native_, bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    check(count >= 0 || errno == EAGAIN, "a client sends");
    return static_cast<std::size_t>(std::max<ssize_t>(count, 0));
  }

  /// Checks that what arrives is the start of `expected`, and returns its length.
  [[nodiscard]] std::size_t expect_some(std::string_view expected) const {
    static std::string got(std::size_t{1} << 18U, '\0');
    ssize_t count = 0;
    do count = ::recv(native_, got.data(), std::min(got.size(), expected.size()), 0);
    while (count < 0 && errno == EINTR);
    check(count > 0 && expected.starts_with({got.data(), static_cast<std::size_t>(count)}),
          "the server sends back what it was sent");
    return static_cast<std::size_t>(count);
  }
  void expect(std::string_view expected) const {
    while (!expected.empty()) expected.remove_prefix(expect_some(expected));
  }

 private:
  void set(int level, int name, const auto& value) const {
    check(::setsockopt(native_, level, name, &value, sizeof value) == 0, "a client gets its socket");
  }

  int native_;
};

}  // namespace bench::sockets
