#pragma once

#include <utility>

#include <rondo/os/bsd_sockets.hpp>
#include <rondo/os/windows/descriptor.hpp>

namespace rondo::inline RONDO_ABI::os {

inline result<descriptor> without_blocking(result<descriptor> socket) noexcept {
  if (!socket) return socket;
  u_long wanted = 1;
  const result<> set = perform("ioctl", [&] {
    return ::ioctlsocket(as_socket(socket->native()), static_cast<long>(FIONBIO), &wanted);
  });
  return set ? std::move(socket) : set.error();
}

inline result<descriptor> open_socket(int family, int type) noexcept {
  start_sockets();
  return without_blocking(open_native("socket", [=] {
    return ::WSASocketW(family, type, 0, nullptr, 0, WSA_FLAG_OVERLAPPED | WSA_FLAG_NO_HANDLE_INHERIT);
  }));
}

/// Windows lets a server restart at once as it is. Its SO_REUSEADDR would let one take a port that is in use.
inline result<> allow_restart(int /*listening*/) noexcept { return {}; }

inline result<> share_port(int /*socket*/) noexcept {
  return not_supported("not supported: Windows cannot share out a port, as reuse_port asks");
}

/// Zero turns it off.
inline result<> set_keep_alive(int socket, int idle_seconds) noexcept {
  if (idle_seconds == 0) return set_option(socket, SOL_SOCKET, SO_KEEPALIVE, 0);
  constexpr ULONG second = 1000;  // which is also the usual time between probes
  tcp_keepalive wanted{1, static_cast<ULONG>(idle_seconds) * second, second};
  DWORD size = 0;
  return perform("WSAIoctl", [&] {
    return ::WSAIoctl(as_socket(socket), SIO_KEEPALIVE_VALS, &wanted, sizeof wanted, nullptr, 0, &size,
                      nullptr, nullptr);
  });
}

/// Like its listening socket, the new one does not block. No call makes it uninheritable from birth.
inline result<descriptor> accept(int listening) noexcept {
  result<descriptor> socket =
      open_native("accept", [=] { return ::accept(as_socket(listening), nullptr, nullptr); });
  if (socket) ::SetHandleInformation(as_handle(*socket), HANDLE_FLAG_INHERIT, 0);
  return socket;
}

constexpr bool may_have_client(int /*listening*/) noexcept { return true; }

/// Whether `accept` failed for that one connection alone.
inline bool is_lost_connection(const error& what) noexcept {
  return what == std::errc::connection_reset || what == std::errc::connection_aborted;
}

/// The socket becomes writable when the outcome is known.
inline result<> start_connecting(int socket, const socket_address& to) noexcept {
  result<> started = perform("connect", [&] { return ::connect(as_socket(socket), to.native(), to.size); });
  return !started && would_block(started.error()) ? result<>{} : std::move(started);
}

}  // namespace rondo::inline RONDO_ABI::os
