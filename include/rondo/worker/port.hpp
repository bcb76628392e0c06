#pragma once

#include <rondo/worker/channel_handle.hpp>

namespace rondo::inline RONDO_ABI {
namespace detail {

/// The worker's own side of its channels.
class port_end final : public channel_end {
 public:
  port_end(const setup& with, channel& in, channel& out) noexcept : channel_end(with, in, out) {}

 private:
  [[nodiscard]] bool waits() noexcept override { return wants_messages() || wants_room(); }
  bool tell_next() override { return tell_end(); }
  void free() noexcept override { unmake(arena_blocks{core().memory}, *this); }
};

}  // namespace detail

/// A worker's way to its parent: it receives `In` and sends `Out`. It emits `event::message`, `drain` and
/// `end`, and keeps the loop alive only while something waits for a message, or for a `drain` that is owed.
/// Only the worker's thread may use it, and not after its loop is gone. Destroying it closes nothing.
template <message_type In, message_type Out = In>
class port : public detail::channel_handle<port<In, Out>, Out, In> {
 public:
  using port::channel_handle::channel_handle;

  /// For a long callback, which nothing else can interrupt: the loop will stop once it returns.
  [[nodiscard]] bool stop_requested() const noexcept {
    return !this->active() || this->state()->stop_requested();
  }
};

}  // namespace rondo::inline RONDO_ABI
