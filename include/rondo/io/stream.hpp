#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <rondo/async/send_outcome.hpp>
#include <rondo/async/waits.hpp>
#include <rondo/base/chrono.hpp>
#include <rondo/io/io_handle.hpp>
#include <rondo/io/stream_owner.hpp>
#include <rondo/io/stream_pipe.hpp>
#include <rondo/io/stream_reads.hpp>

namespace rondo::inline RONDO_ABI {

class write_result;

// NOLINTBEGIN(modernize-use-nodiscard): the results are for those who want them

/// Names a TCP connection, a local socket, a pipe, a terminal or a file that is being read or written.
/// It emits `event::data`, `end`, `drain`, `finish`, `timeout`, `error` and `close`.
/// Only its loop's thread may use it, and not after the loop is gone. Destroying it closes nothing.
class stream : public detail::io_handle<stream, detail::stream_state> {
 public:
  static constexpr std::size_t default_line_limit = std::size_t{1} << 16U;
  static constexpr std::size_t default_read_all_limit = std::size_t{1} << 24U;

  using io_handle::io_handle;

  /// Sends `bytes`, and copies what it cannot send at once.
  write_result write(std::string_view bytes) const noexcept;

  /// Writes `last`, and ends this side once all has been sent. The promise, which need not be heeded, is
  /// fulfilled then.
  promise<void> end(std::string_view last = {}) const;

  /// Holds back `data` and `end`, and stops taking bytes from the system, so that the sender must wait.
  void pause() const noexcept { apply(&state_type::set_paused, true); }
  void resume() const noexcept { apply(&state_type::set_paused, false); }

  /// The next bytes, up to `most`, or none at the end.
  promise<std::string> read(std::size_t most = (std::numeric_limits<std::size_t>::max)()) const {
    return read_by(detail::read_some{{}, std::max<std::size_t>(most, 1)});
  }
  /// Rejected with `errc::ended_early` if fewer come.
  promise<std::string> read_exactly(std::size_t count) const {
    return count != 0 ? read_by(detail::read_exactly{count}) : resolved(get_loop(), std::string{});
  }
  /// The next line without its LF or CRLF, or nothing at the end. A longer one is `errc::too_long`.
  promise<std::optional<std::string>> read_line(std::size_t limit = default_line_limit) const {
    return read_by(detail::read_line{limit});
  }
  /// All that comes until the end. More than `limit` is `errc::too_long`.
  promise<std::string> read_all(std::size_t limit = default_read_all_limit) const {
    return read_by(detail::read_all{{}, limit});
  }

  /// Writes all that this reads to `to`, as fast as that takes it. If either closes early, so does the other.
  /// The promise, which need not be heeded, is fulfilled when all has been sent, or only written if `to` is
  /// to stay open. Cancelling it leaves both open.
  promise<void> pipe(const stream& to, pipe_options options = {}) const {
    return detail::unheeded(detail::pipe_state<stream>::start(*this, to, options));
  }

  /// Starts a coroutine that owns this stream: the stream ends when it returns, and closes if it is rejected.
  /// `function` may take the stream, and is kept with its captures until then. A coroutine that has a socket
  /// as a parameter owns it in the same way, unless something awaits that coroutine.
  template <class F>
    requires callback<F, stream> || callback<F>
  void spawn(F&& function) const {
    if (auto* owner = is_open() ? detail::make_owner(*this, std::forward<F>(function)) : nullptr)
      owner->start();
  }

  /// With no bytes in or out for `limit`, it emits `timeout`, or closes with `std::errc::timed_out` if
  /// nothing listens to that. Zero turns it off.
  void set_idle_timeout(any_duration auto limit, origin from = {}) const {
    if (state_type* named = state())
      named->set_idle_timeout(std::chrono::nanoseconds{detail::delay_ticks<std::nano>(limit)}, from);
  }
  /// How many queued bytes make `write` congested: 64 KiB at first.
  void set_high_water_mark(std::size_t bytes) const noexcept {
    apply(&state_type::set_high_water_mark, bytes);
  }
  /// Whether it stays writable after the peer's end.
  void allow_half_open(bool allowed = true) const noexcept { apply(&state_type::allow_half_open, allowed); }

  [[nodiscard]] bool readable() const noexcept { return is_open() && state()->readable(); }
  [[nodiscard]] bool writable() const noexcept { return is_open() && state()->writable(); }
  [[nodiscard]] bool paused() const noexcept { return is_open() && state()->paused(); }
  /// The bytes that were written and that the system has not taken yet.
  [[nodiscard]] std::size_t queued() const noexcept { return is_open() ? state()->queued() : 0; }
  /// For options that Rondo does not offer. -1 if it is closed, or a file.
  [[nodiscard]] int native_handle() const noexcept { return is_open() ? state()->native_handle() : -1; }

  /// For Rondo's own parts: a coroutine has this stream as a parameter.
  [[nodiscard]] detail::waiter* onlooker_of_coroutine() const noexcept {
    const state_type* const named = state_until_gone();
    const bool may_be_socket = named != nullptr ? named->is_two_way() : static_cast<bool>(*this);
    return may_be_socket ? detail::make_owner(*this, nothing{}) : nullptr;
  }

 private:
  using state_type = detail::stream_state;
  friend write_result;

  template <class Argument>
  void apply(void (state_type::*change)(Argument) noexcept, Argument argument) const noexcept {
    if (state_type* named = state()) (named->*change)(argument);
  }

  template <detail::read_rule Rule>
  promise<detail::read_value<Rule>> read_by(Rule rule) const {
    if (state_type* named = state()) return detail::start_read(*named, std::move(rule));
    return rejected<detail::read_value<Rule>>(get_loop(), why_closed());
  }
};

// NOLINTEND(modernize-use-nodiscard)

/// What `write` returns. It tests false if the caller should wait for `drain`, or if the bytes were not
/// taken. A coroutine may await it: that waits for `drain` if it must, and is rejected if the stream closes.
/// Only the loop's thread may use it. Destroying it does nothing.
class write_result : public detail::send_outcome<write_result> {
 public:
  [[nodiscard]] promise<void> awaited() const {
    if (closed()) return rejected(stream_.get_loop(), stream_.why_closed());
    if (congested() && (!stream_.is_open() || stream_.state()->awaits_drain()))
      return stream_.next_event<event::drain>();
    return resolved(stream_.get_loop());
  }

 private:
  friend stream;

  write_result(const stream& written, detail::send_status outcome) noexcept
      : send_outcome(outcome), stream_(written) {}

  stream stream_;
};

inline write_result stream::write(std::string_view bytes) const noexcept {
  using enum detail::send_status;
  state_type* const named = state_until_gone();
  if (named == nullptr || !named->writable()) return {*this, closed};
  if (named->write(bytes)) [[likely]]
    return {*this, accepted};
  return {*this, named->is_open() ? congested : closed};
}

inline promise<void> stream::end(std::string_view last) const {
  if (!*this) return {};
  if (!last.empty() && write(last).closed()) return detail::unheeded(rejected(get_loop(), why_closed()));
  // It listens first, so that `finish` is emitted later even if there is nothing to send.
  const bool finished = active() && state_until_gone()->finished();
  promise<void> sent = detail::unheeded(finished ? resolved(get_loop()) : next_event<event::finish>());
  if (state_type* named = state()) named->end();
  return sent;
}

}  // namespace rondo::inline RONDO_ABI
