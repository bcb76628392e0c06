#pragma once

#include <charconv>
#include <concepts>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <rondo/os/posix/inherited.hpp>
#include <rondo/os/socket.hpp>
#include <rondo/process/channel.hpp>
#include <rondo/process/spawn.hpp>

namespace rondo::inline RONDO_ABI {

/// As `spawn_options`, with Node's defaults for `fork`. It is a plain value.
struct fork_options {
  stdio in = stdio::inherit;
  stdio out = stdio::inherit;
  stdio err = stdio::inherit;
  bool detached = false;
};

// NOLINTBEGIN(modernize-use-nodiscard): the results are for those who want them

/// A `child` with a channel. `event::message`, `drain`, `disconnect` and `error` are the channel's.
/// Only its loop's thread may use it, and not after the loop is gone. Destroying it does nothing.
class forked_child : public child {
 public:
  template <class E>
  static constexpr bool emits = child::emits<E> || message_channel::emits<E>;

  forked_child() = default;
  forked_child(const child& process, const message_channel& to) noexcept : child(process), channel_(to) {}

  [[nodiscard]] message_channel channel() const noexcept { return channel_; }

  message_result send(std::string_view json) const noexcept { return channel_.send(json); }
  promise<std::optional<std::string>> receive() const { return channel_.receive(); }
  void disconnect() const noexcept { channel_.disconnect(); }
  [[nodiscard]] bool connected() const noexcept { return channel_.connected(); }

  template <class E, listener_of<E> F>
  listener on(F&& function) const {
    return source_of<E>().template on<E>(std::forward<F>(function));
  }
  template <class E, listener_of<E> F>
  listener once(F&& function) const {
    return source_of<E>().template once<E>(std::forward<F>(function));
  }
  template <class E, listener_of<E> F>
  listener prepend(F&& function) const {
    return source_of<E>().template prepend<E>(std::forward<F>(function));
  }
  bool off(const listener& id) const noexcept { return child::off(id) || channel_.off(id); }
  template <class E>
  [[nodiscard]] std::size_t listener_count() const noexcept {
    return source_of<E>().template listener_count<E>();
  }

  forked_child ref() const noexcept { return {child::ref(), channel_.ref()}; }
  forked_child unref() const noexcept { return {child::unref(), channel_.unref()}; }

 private:
  template <class E>
  [[nodiscard]] const auto& source_of() const noexcept {
    if constexpr (std::same_as<E, event::exit> || std::same_as<E, event::close>)
      return static_cast<const child&>(*this);
    else
      return channel_;
  }

  message_channel channel_;
};

// NOLINTEND(modernize-use-nodiscard)

namespace detail {

inline constexpr int channel_descriptor = 3;

/// Has a child's `close` wait for its last messages, and take the channel with it.
inline result<> tie_channel_to_child(const child& process, const message_channel& to) {
  child_state& state = *process.state();
  if (result<> attached = state.attach(child_state::messages, to.state()->input()); !attached)
    return attached;
  state.claim(child_state::messages).unref();
  state.follow(*to.state());
  const bool heard = process.on<event::exit>([to](const event::exit&) {
    if (to.is_open()) to.state()->peer_has_exited();
  }) && process.on<event::close>([to](const event::close&) {
    if (to.is_open()) to.state()->peer_has_closed();
  });
  return heard ? result<>{} : errc::no_room;
}

/// `extra` become the child's descriptors after the channel.
template <loop_like Loop>
result<forked_child> fork_with(Loop& loop, const command& what, const fork_options& chosen,
                               std::span<const int> extra, const origin& from) {
  message_channel to;
  const result<child> started = open_child(loop, what, from, [&](child_state& state) -> result<> {
    auto ends = os::open_socket_pair();
    if (!ends) return ends.error();
    // As any program expects of what it inherits.
    if (result<> set = os::set_blocking(ends->second.native(), true); !set) return set;
    const result<message_channel> opened =
        connect_channel(open_beside<message_channel, message_channel_state>(state, task_kind::stream, from),
                        std::move(ends->first), from);
    if (!opened) return opened.error();
    to = *opened;
    if (result<> joined = tie_channel_to_child(child{state.slot()}, to); !joined) return joined;
    std::vector<int> passed{ends->second.native()};
    passed.insert(passed.end(), extra.begin(), extra.end());
    return state.start(what.with_env(channel_variable, std::to_string(channel_descriptor))
                           .with_env(channel_mode_variable, "json"),
                       {chosen.in, chosen.out, chosen.err, chosen.detached}, passed);
  });
  if (started) return forked_child{*started, to};
  if (to.is_open()) to.state()->slot().cancel();
  return started.error();
}

inline result<os::descriptor> take_parent_socket() {
  const std::optional<std::string> number = os::take_variable(channel_variable);
  if (!number)
    return error{std::errc::not_connected}.because(
        "this process was not forked, or its channel has been taken");
  if (os::take_variable(channel_mode_variable).value_or("json") != "json")
    return error{std::errc::protocol_not_supported}.because("the parent's serialization is not 'json'");
  int native = -1;
  const char* const end = number->data() + number->size();
  return os::take_socket(std::from_chars(number->data(), end, native).ptr == end ? native : -1);
}

}  // namespace detail

/// Starts a program with a channel to it. Unlike the system call, it copies nothing of this process.
template <loop_like Loop>
result<forked_child> fork(Loop&& owner, const command& what, const fork_options& chosen = {},
                          origin from = {}) {
  return detail::fork_with(owner, what, chosen, {}, from);
}

/// The channel to the process that forked this one, or `std::errc::not_connected` if none did. The first loop
/// to ask has it. That call changes the environment, so make it before other threads use that.
template <loop_like Loop>
result<message_channel> parent_channel(Loop&& owner, origin from = {}) {
  const result<detail::io_hub*> hub = detail::io_hub::of(owner);
  if (!hub) return hub.error();
  message_channel* const kept = (*hub)->template shared<message_channel>();
  if (kept == nullptr) return errc::no_room;
  if (*kept) return *kept;
  result<os::descriptor> socket = detail::take_parent_socket();
  if (!socket) return socket.error().during("open the channel to the parent");
  const result<message_channel> opened = detail::connect_channel(
      detail::open_handle<message_channel, detail::message_channel_state>(owner, task_kind::stream, from),
      *std::move(socket), from);
  if (opened) *kept = *opened;
  return opened;
}

namespace process {
using rondo::fork;
using rondo::parent_channel;
}  // namespace process
}  // namespace rondo::inline RONDO_ABI
