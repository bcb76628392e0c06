#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <rondo/process/channel/state.hpp>

namespace rondo::inline RONDO_ABI {

class message_result;

// NOLINTBEGIN(modernize-use-nodiscard): the results are for those who want them

/// Names the channel between a forked child and its parent, either of which may be Node.js. It emits
/// `event::message`, `drain`, `disconnect`, `error` and `close`. Messages wait for a listener. It keeps the
/// loop alive only while something listens, or is being sent.
/// Only its loop's thread may use it, and not after the loop is gone. Destroying it closes nothing.
class message_channel : public detail::io_handle<message_channel, detail::message_channel_state> {
 public:
  using io_handle::io_handle;

  /// Sends one JSON value, which may span lines. Text that is refused is reported as an `error` too, which
  /// does not close the channel.
  message_result send(std::string_view json) const noexcept;

  /// The next message, or nothing after the last.
  promise<std::optional<std::string>> receive() const {
    if (is_open()) return state()->receive();
    const std::optional<error> why = active() ? state_until_gone()->failure() : std::nullopt;
    using next = std::optional<std::string>;
    return why ? rejected<next>(get_loop(), *why) : resolved(get_loop(), next{});
  }

  /// Sends what is queued, and then ends the connection. No further message is delivered here.
  void disconnect() const noexcept {
    if (is_open()) state()->disconnect();
  }
  [[nodiscard]] bool connected() const noexcept { return is_open() && state()->is_connected(); }

  /// A longer message is `errc::too_long`. To receive one ends the connection.
  void set_message_limit(std::size_t bytes) const noexcept {
    if (is_open()) state()->set_limit(bytes);
  }
};

// NOLINTEND(modernize-use-nodiscard)

/// What `send` returns. It tests false if the caller should wait for `drain`, or if the message was not
/// taken. A coroutine may await it: that waits for `drain` if it must, and is rejected with `failure()`.
/// Only the loop's thread may use it. Destroying it does nothing.
class message_result : public detail::send_outcome<message_result> {
 public:
  /// Why the message was not taken.
  [[nodiscard]] std::optional<error> failure() const noexcept {
    if (!written_) return written_.error();
    return written_->closed() ? std::optional<error>{errc::closed} : std::nullopt;
  }

  [[nodiscard]] promise<void> awaited() const {
    return written_ ? written_->awaited() : rejected(channel_.get_loop(), written_.error());
  }

 private:
  friend message_channel;

  message_result(const message_channel& through, result<write_result> written) noexcept
      : send_outcome(status_of(written)), channel_(through), written_(std::move(written)) {}

  static detail::send_status status_of(const result<write_result>& written) noexcept {
    using enum detail::send_status;
    if (!written) return written.error() == errc::closed ? closed : refused;
    return *written ? accepted : written->congested() ? congested : closed;
  }

  message_channel channel_;
  result<write_result> written_;
};

inline message_result message_channel::send(std::string_view json) const noexcept {
  detail::message_channel_state* const named = state();
  return {*this, named != nullptr ? named->send(json) : errc::closed};
}

namespace detail {

/// Connects a channel that has just been opened. If that fails, nothing is left of it.
inline result<message_channel> connect_channel(const result<message_channel>& opened, os::descriptor socket,
                                               const origin& from) {
  if (!opened) return opened;
  task& slot = opened->state()->slot();
  const result<> done = capture([&] { return opened->state()->connect(std::move(socket), from); });
  if (done) return opened;
  slot.cancel();
  return done.error();
}

}  // namespace detail
}  // namespace rondo::inline RONDO_ABI
