#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include <sys/epoll.h>

#include "benchmarks/io/net/client.hpp"

namespace bench::sockets {

inline void bind_to_loopback(int socket) {
  const sockaddr_in at = loopback();
  check(::bind(socket, reinterpret_cast<const sockaddr*>(&at), sizeof at) == 0, "the bare server binds");
}

/// An echo server on bare epoll. It has no queue, so it suits only messages that the kernel takes at once.
/// Destroying it closes none of its connections.
class bare_echo {
 public:
  bare_echo() {
    bind_to_loopback(listener_);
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

  [[nodiscard]] int listener() const { return listener_; }
  [[nodiscard]] std::uint16_t port() const { return port_of(listener_); }

  /// Serves what one `epoll_wait` finds. It tells `accepted` of each new socket, and `echoed` of each
  /// answer's length, which is 0 if it has closed a connection instead.
  void serve(int timeout_milliseconds, auto accepted, auto echoed) {
    const int ready = std::max(::epoll_wait(epoll_, events_.data(), most_events, timeout_milliseconds), 0);
    for (const epoll_event& event : std::span{events_}.first(static_cast<std::size_t>(ready))) {
      const int socket = event.data.fd;
      if (socket == listener_) {
        for (int made = 0; (made = ::accept4(listener_, nullptr, nullptr, flags)) >= 0;) {
          watch(made);
          accepted(made);
        }
      } else {
        echoed(echo(socket));
      }
    }
  }

 private:
  static constexpr int most_events = 256;
  static constexpr int flags = SOCK_NONBLOCK | SOCK_CLOEXEC;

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
  int listener_ = ::socket(AF_INET, SOCK_STREAM | flags, 0);
  std::array<epoll_event, most_events> events_{};
  std::array<char, 4096> bytes_{};
};

}  // namespace bench::sockets
