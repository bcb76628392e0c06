#pragma once

#include <csignal>
#include <utility>

#include <rondo/io/open_stream.hpp>
#include <rondo/process/signal.hpp>

namespace rondo::inline RONDO_ABI {
namespace detail {

inline error no_terminal(const stream& named) {
  if (!named.is_open()) return errc::closed;
  return error{std::errc::inappropriate_io_control_operation}.because("the stream is not a terminal");
}

}  // namespace detail

// For the standard streams, and those from `open_stream`. Only the stream's thread may call these.
namespace process {

using os::window_size;

inline bool is_terminal(const stream& named) {
  return detail::attached_stream::terminal_behind(named) != nullptr;
}

inline result<window_size> terminal_size(const stream& terminal) {
  result<window_size> size =
      is_terminal(terminal) ? os::size_of_terminal(terminal.native_handle()) : detail::no_terminal(terminal);
  return size ? size : size.error().during("get terminal size");
}

/// Calls `function` with each new size. The system tells only of the process's controlling terminal.
/// A scope that owns `terminal` owns the watcher too.
template <callback<window_size> F>
result<signal_watcher> watch_terminal_size(const stream& terminal, F&& function, origin from = {}) {
  const result<window_size> at_first = terminal_size(terminal);
  if (!at_first) return at_first.error();
  const result<int> signal = os::resize_signal();
  if (!signal) return signal.error().during("watch terminal size");
  auto on_change = [terminal, known = *at_first, tell = std::forward<F>(function)]() mutable {
    const window_size now = terminal_size(terminal).value_or(known);
    if (std::exchange(known, now) != now) (void)tell(window_size{now});
  };
  const result<signal_watcher> made = detail::open_beside<signal_watcher, detail::signal_state>(
      *terminal.state(), task_kind::watcher, from, *signal);
  return detail::with_first_listener(detail::catch_signal(made, from), std::move(on_change));
}

/// In raw mode each key arrives at once, nothing is echoed, and Ctrl-C is a byte. It ends with the stream,
/// the loop or the process.
inline result<> set_raw_mode(const stream& terminal, bool raw = true) {
  detail::attached_stream* const state = detail::attached_stream::terminal_behind(terminal);
  const result<> set = state != nullptr ? state->set_raw(raw) : detail::no_terminal(terminal);
  return set ? set : set.error().during("set raw mode");
}

}  // namespace process
}  // namespace rondo::inline RONDO_ABI
