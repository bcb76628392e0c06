#pragma once

#include <array>
#include <cerrno>
#include <cstddef>
#include <utility>

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <rondo/os/bsd_sockets.hpp>
#include <rondo/os/posix/descriptor.hpp>
#include <rondo/os/posix/new_descriptor.hpp>

namespace rondo::inline RONDO_ABI::os {

inline result<descriptor> open_socket(int family, int type) noexcept {
  return open_with("socket", [=] { return new_socket(family, type); });
}

inline result<std::pair<descriptor, descriptor>> open_socket_pair() noexcept {
  std::array<int, 2> ends{};
  const result<> made = perform("socketpair", [&] { return new_socket_pair(ends); });
  if (!made) return made.error();
  return std::pair{descriptor{ends[0]}, descriptor{ends[1]}};
}

/// Or a server that restarts must wait a minute for its port.
inline result<> allow_restart(int listening) noexcept {
  return set_option(listening, SOL_SOCKET, SO_REUSEADDR, 1);
}

inline result<> share_port(int socket) noexcept { return set_option(socket, SOL_SOCKET, SO_REUSEPORT, 1); }

/// Zero turns it off.
inline result<> set_keep_alive(int socket, int idle_seconds) noexcept {
#if RONDO_OS_APPLE
  constexpr int idle_time = TCP_KEEPALIVE;
#else
  constexpr int idle_time = TCP_KEEPIDLE;
#endif
  if (idle_seconds != 0)
    if (result<> set = set_option(socket, IPPROTO_TCP, idle_time, idle_seconds); !set) return set;
  return set_option(socket, SOL_SOCKET, SO_KEEPALIVE, idle_seconds != 0 ? 1 : 0);
}

inline result<descriptor> accept(int listening) noexcept {
  return open_with("accept", [=] { return new_connection(listening); });
}

/// False if `accept` would find nobody. It builds a whole socket before it looks, at ten times the cost of
/// this.
inline bool may_have_client(int listening) noexcept {
  return poll_one(listening, POLLIN, 0).value_or(POLLIN) != 0;
}

/// Whether `accept` failed for that one connection alone. Linux passes on a connection's pending errors.
inline bool is_lost_connection(const error& what) noexcept {
  for (const int number : {ECONNABORTED, EPROTO, EPERM, ENETDOWN, ENOPROTOOPT, EHOSTDOWN, EHOSTUNREACH,
                           EOPNOTSUPP, ENETUNREACH, ETIMEDOUT})
    if (what == error_number(number)) return true;
  return false;
}

/// The socket becomes writable when the outcome is known. An interrupted call has started all the same.
inline result<> start_connecting(int socket, const socket_address& to) noexcept {
  result<> started = perform("connect", [&] { return ::connect(socket, to.native(), to.size); });
  for (const int under_way : {EINPROGRESS, EALREADY, EISCONN})
    if (!started && started.error() == error_number(under_way)) return {};
  return started;
}

}  // namespace rondo::inline RONDO_ABI::os
