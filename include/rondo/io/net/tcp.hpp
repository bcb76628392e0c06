#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <rondo/base/chrono.hpp>
#include <rondo/io/net/connector.hpp>
#include <rondo/io/net/server.hpp>

namespace rondo::inline RONDO_ABI::tcp {

/// For a connection, or for each that a server accepts. It is a plain value.
struct options {
  /// A stream gathers the writes of a callback by itself, so waiting for more would only add latency.
  bool no_delay = true;
  /// The silence after which the system asks whether the peer is still there. Zero is never.
  std::chrono::seconds keep_alive{0};
  bool allow_half_open = false;

  // For `listen` alone.
  int backlog = SOMAXCONN;
  /// Lets several servers listen on one port, and has the system share out the connections.
  bool reuse_port = false;
  /// Otherwise a server on `::` takes IPv4 connections too.
  bool ipv6_only = false;

  // For `connect` alone.
  /// How long an address has to answer before the next is tried beside it.
  std::chrono::milliseconds attempt_delay{250};
  /// The address to connect from.
  std::optional<address> from{};
};

}  // namespace rondo::inline RONDO_ABI::tcp

namespace rondo::inline RONDO_ABI::detail {

inline int keep_alive_seconds(std::chrono::seconds idle) noexcept {
  constexpr std::chrono::seconds::rep longest = 32767;  // that Linux takes
  return static_cast<int>(std::clamp<std::chrono::seconds::rep>(idle.count(), 0, longest));
}

struct tcp_maker : tcp::options {
  static constexpr io_descriptor::kind medium = io_descriptor::kind::socket;

  // A listening socket hands these two options down to its connections.
  [[nodiscard]] result<os::descriptor> open(const address& at) const noexcept {
    if (!os::is_ip(at.native())) return std::errc::address_family_not_supported;
    result<os::descriptor> socket = os::open_socket(static_cast<int>(at.family()), SOCK_STREAM);
    result<> set = socket && no_delay ? os::set_no_delay(socket->native(), true) : result<>{};
    if (socket && set && keep_alive.count() > 0)
      set = os::set_keep_alive(socket->native(), keep_alive_seconds(keep_alive));
    return set ? std::move(socket) : set.error();
  }

  [[nodiscard]] result<os::descriptor> open_for(const address& to) const noexcept {
    result<os::descriptor> socket = open(to);
    const result<> bound = socket && from ? os::bind(socket->native(), from->native()) : result<>{};
    return bound ? std::move(socket) : bound.error();
  }

  [[nodiscard]] result<os::descriptor> open_listening(const address& at) const noexcept {
    result<os::descriptor> socket = open(at);
    if (!socket) return socket;
    const int native = socket->native();
    result<> step = os::allow_restart(native);
    if (step && reuse_port) step = os::share_port(native);
    if (step && at.family() == family::ipv6)
      step = os::set_option(native, IPPROTO_IPV6, IPV6_V6ONLY, ipv6_only ? 1 : 0);
    if (step) step = os::bind(native, at.native());
    if (step) step = os::listen(native, backlog);
    return step ? std::move(socket) : step.error();
  }
};

inline connect_target target_of(std::string_view host, int port) {
  const std::string_view name = trimmed(host);
  const result<std::uint16_t> checked = checked_port(port);
  if (!checked) return checked.error().during("connect", address::shown(host, port));
  if (const std::optional<address> given = address::numeric(name)) return given->with_port(*checked);
  return named_host{std::string{name}, *checked};
}

}  // namespace rondo::inline RONDO_ABI::detail

namespace rondo::inline RONDO_ABI::tcp {

/// Port zero takes a free one.
template <loop_like Loop>
result<server> listen(Loop&& loop, const address& at, const options& chosen = {}, origin from = {}) {
  result<os::descriptor> socket = detail::tcp_maker{chosen}.open_listening(at);
  const result<address> bound = socket ? detail::address_of(socket->native(), os::side::own) : socket.error();
  if (!bound) return bound.error().during("listen", at.to_string());
  return detail::open_handle<server, detail::server_state>(loop, task_kind::server, from, *std::move(socket),
                                                           *bound, chosen.allow_half_open, from);
}

/// `host` is as for `address::parse`. `0.0.0.0` and `::` are all of the machine's addresses.
template <loop_like Loop>
result<server> listen(Loop&& loop, std::string_view host, int port, const options& chosen = {},
                      origin from = {}) {
  const result<address> at = address::parse(host, port);
  if (!at) return at.error().during("listen", at.error().path());
  return listen(loop, *at, chosen, from);
}

/// Connects to an `address`, or to the first of several that answers, and calls `done` with a
/// `result<stream>`.
template <loop_like Loop, callback<result<stream>> Done>
handle connect(Loop&& loop, detail::connect_target to, const options& chosen, Done&& done, origin from = {}) {
  return detail::start_connect(loop, std::move(to), detail::tcp_maker{chosen}, std::forward<Done>(done),
                               from);
}
template <loop_like Loop, callback<result<stream>> Done>
handle connect(Loop&& loop, detail::connect_target to, Done&& done, origin from = {}) {
  return connect(loop, std::move(to), options{}, std::forward<Done>(done), from);
}
template <loop_like Loop>
promise<stream> connect(Loop&& loop, detail::connect_target to, const options& chosen = {},
                        origin from = {}) {
  return from_callback<stream>(loop, [&](completion<stream> done) {
    return connect(loop, std::move(to), chosen, std::move(done), from);
  });
}

/// The same, to a name or a numeric address. A name is looked up on the pool.
template <loop_like Loop, callback<result<stream>> Done>
handle connect(Loop&& loop, std::string_view host, int port, const options& chosen, Done&& done,
               origin from = {}) {
  return connect(loop, detail::target_of(host, port), chosen, std::forward<Done>(done), from);
}
template <loop_like Loop, callback<result<stream>> Done>
handle connect(Loop&& loop, std::string_view host, int port, Done&& done, origin from = {}) {
  return connect(loop, host, port, options{}, std::forward<Done>(done), from);
}
template <loop_like Loop>
promise<stream> connect(Loop&& loop, std::string_view host, int port, const options& chosen = {},
                        origin from = {}) {
  return connect(loop, detail::target_of(host, port), chosen, from);
}

inline result<address> local_address(const stream& socket) {
  return detail::address_of(socket.native_handle(), os::side::own);
}
inline result<address> peer_address(const stream& socket) {
  return detail::address_of(socket.native_handle(), os::side::peer);
}

inline result<> set_no_delay(const stream& socket, bool wanted) noexcept {
  return socket.is_open() ? os::set_no_delay(socket.native_handle(), wanted) : errc::closed;
}
inline result<> set_keep_alive(const stream& socket, std::chrono::seconds idle) noexcept {
  return socket.is_open() ? os::set_keep_alive(socket.native_handle(), detail::keep_alive_seconds(idle))
                          : errc::closed;
}

}  // namespace rondo::inline RONDO_ABI::tcp
