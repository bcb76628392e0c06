#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include <sys/epoll.h>

#include "benchmarks/io/net/client.hpp"

namespace bench::sockets {

/// Returns the port.
inline std::uint16_t bind_to_loopback(int socket) {
  sockaddr_in at = loopback();
  socklen_t size = sizeof at;
  auto* const address = reinterpret_cast<sockaddr*>(&at);
  check(::bind(socket, address, size) == 0 && ::getsockname(socket, address, &size) == 0,
        "the bare server binds");
  return ntohs(at.sin_port);
}

/// An echo server on bare epoll. It has no queue, so it suits only messages that the kernel takes at once.
/// Destroying it closes none of its connections.
class bare_echo {
 public:
  bare_echo() {
    const int on = 1;
    check(::setsockopt(listener_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) == 0 &&
              ::listen(listener_, SOMAXCONN) == 0,
          "the bare server listens");
    watch(listener_);
  }
  bare_echo(const bare_echo&) = delete;
  bare_echo& operator=(const bare_echo&) = delete;
  ~bare_echo() {
    ::close(listener_);
    ::close(epoll_);
  }

  [[nodiscard]] std::uint16_t port() const { return port_; }

  /// Serves what one `epoll_wait` finds. It tells `accepted` of each new socket, and `echoed` of each
  /// answer's length, which is 0 if it has closed a connection instead.
  void serve(int timeout_milliseconds, auto accepted, auto echoed) {
    const int ready = std::max(::epoll_wait(epoll_, events_.data(), most_events, timeout_milliseconds), 0);
    for (const epoll_event& event : std::span{events_}.first(static_cast<std::size_t>(ready))) {
      const int socket = event.data.fd;
      if (socket == listener_) {
        const int made = ::accept4(listener_, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC);
        watch(made);
        accepted(made);
      } else {
        echoed(echo(socket));
      }
    }
  }

 private:
  static constexpr int most_events = 256;

  void watch(int socket) const {
    epoll_event wanted{.events = EPOLLIN, .data = {.fd = socket}};
    check(::epoll_ctl(epoll_, EPOLL_CTL_ADD, socket, &wanted) == 0, "epoll watches a socket");
  }

  std::size_t echo(int socket) {
    const ssize_t count = ::recv(socket, bytes_.data(), bytes_.size(), 0);
    if (count <= 0) return ::close(socket), 0;
    ::send(socket, bytes_.data(), static_cast<std::size_t>(count), MSG_NOSIGNAL);
    return static_cast<std::size_t>(count);
  }

  int epoll_ = ::epoll_create1(EPOLL_CLOEXEC);
  int listener_ = ::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  std::uint16_t port_ = bind_to_loopback(listener_);
  std::array<epoll_event, most_events> events_{};
  std::array<char, 4096> bytes_{};
};

}  // namespace bench::sockets
