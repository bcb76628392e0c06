#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <rondo/base/chrono.hpp>
#include <rondo/io/net/connector.hpp>
#include <rondo/io/net/server.hpp>
#include <rondo/os/local.hpp>

namespace rondo::inline RONDO_ABI {
namespace detail {

struct local_maker {
  [[nodiscard]] static result<os::descriptor> open_for(const address& to) noexcept {
    return os::open_local(to.native());
  }

  static constexpr io_descriptor::kind medium =
      os::local_is_socket ? io_descriptor::kind::socket : io_descriptor::kind::other;
  static constexpr bool allow_half_open = false;
  static constexpr std::chrono::nanoseconds attempt_delay{};
};

/// A server that takes its path with it.
class local_server_state : public server_state {
 public:
  local_server_state(io_hub& hub, os::local_listener listener, os::descriptor watched, const address& at,
                     origin from) noexcept
      : server_state(hub, std::move(watched), at, false, from, local_maker::medium),
        listener_(std::move(listener)) {}

 protected:
  ~local_server_state() = default;

 private:
  result<os::descriptor> take_connection() noexcept final { return listener_.accept(native_handle()); }

  void release() noexcept final {
    listener_.close();
    server_state::release();
  }

  os::local_listener listener_;
};

}  // namespace detail

/// Unix domain sockets, and on Windows named pipes. A path has at most 107 bytes.
namespace local {

/// It fails if the path exists, and removes it when it closes.
template <loop_like Loop>
result<server> listen(Loop&& loop, std::string_view path, origin from = {}) {
  const auto failure = [&](const error& cause) { return cause.during("listen", path); };
  const result<address> at = address::of_path(path);
  if (!at) return failure(at.error());
  auto opened = os::local_listener::open(at->native());
  if (!opened) return failure(opened.error());
  return detail::open_handle<server, detail::local_server_state>(
      loop, task_kind::server, from, std::move(opened->first), std::move(opened->second), *at, from);
}

template <loop_like Loop, callback<result<stream>> Done>
handle connect(Loop&& loop, std::string_view path, Done&& done, origin from = {}) {
  const result<address> to = address::of_path(path);
  return detail::start_connect(loop, to ? detail::connect_target{*to} : to.error().during("connect", path),
                               detail::local_maker{}, std::forward<Done>(done), from);
}

template <loop_like Loop>
promise<stream> connect(Loop&& loop, std::string_view path, origin from = {}) {
  return from_callback<stream>(
      loop, [&](completion<stream> done) { return connect(loop, path, std::move(done), from); });
}

/// Two streams that are connected to each other.
template <loop_like Loop>
result<std::pair<stream, stream>> pair(Loop&& loop, origin from = {}) {
  auto ends = os::open_local_pair();
  if (!ends) return ends.error().during("socketpair");
  const auto open = [&](os::descriptor& end) {
    return detail::open_handle<stream, detail::polled_stream>(
        loop, task_kind::stream, from, std::move(end), detail::local_maker::medium, detail::stream_traits{});
  };
  const result<stream> first = open(ends->first);
  if (!first) return first.error();
  const result<stream> second = open(ends->second);
  if (!second) return first->close(), second.error();
  return std::pair{*first, *second};
}

}  // namespace local
}  // namespace rondo::inline RONDO_ABI
