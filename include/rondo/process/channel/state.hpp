#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <rondo/core/scope.hpp>
#include <rondo/io/polled_stream.hpp>
#include <rondo/io/wait_line.hpp>
#include <rondo/os/duplicate.hpp>
#include <rondo/process/channel/json_scan.hpp>

namespace rondo::inline RONDO_ABI {
namespace event {

/// A channel's connection has ended, from either side.
struct disconnect {};

}  // namespace event

namespace detail {

/// Whether an error of a local socket says only that the peer has gone.
inline bool is_hang_up(const error& why) noexcept {
  return why == std::errc::connection_reset || why == std::errc::broken_pipe;
}

/// Lines of JSON over a local socket. It has a stream for each direction, because a write to a peer that has
/// just gone must not cost us that peer's last messages.
class message_channel_state : public io_emitter<event::message, event::disconnect, event::drain> {
 public:
  static constexpr std::size_t default_limit = std::size_t{1} << 24U;

  explicit message_channel_state(io_hub& hub) noexcept : io_emitter(hub) {}

  result<> connect(os::descriptor socket, const origin& from) {
    result<os::descriptor> copy = os::duplicate(socket.native());
    if (!copy) return copy.error();
    const result<stream> reading = open_half(std::move(socket), true, from);
    if (!reading) return reading.error();
    in_ = reading->unref();
    const result<stream> writing = open_half(*std::move(copy), false, from);
    if (!writing) return writing.error();
    out_ = *writing;
    const bool heard =
        listening_.on<event::close>(in_, [this](const event::close& last) { input_closed(last); }) &&
        listening_.on<event::close>(out_, [this](const event::close& last) { output_closed(last); }) &&
        listening_.on<event::drain>(out_, [this](const event::drain&) { tell_drain(); });
    return heard ? result<>{} : errc::no_room;
  }

  [[nodiscard]] const stream& input() const noexcept { return in_; }
  [[nodiscard]] bool is_connected() const noexcept { return in_.is_open() && out_.writable(); }
  void set_limit(std::size_t bytes) noexcept { limit_ = bytes; }

  result<write_result> send(std::string_view json) noexcept {
    if (!is_connected()) return errc::closed;
    result<write_result> sent = capture([&] { return frame(json); });
    if (!sent && !refusal_) refusal_ = sent.error(), proceed_soon();
    return sent;
  }

  void disconnect() noexcept {
    is_leaving_ = true;
    if (out_.is_open()) out_.state()->end();  // with no promise, for which there may be no room
    update();
  }

  promise<std::optional<std::string>> receive() {
    has_receiver_ = true;
    return receivers_.add<std::optional<std::string>, std::string_view>(*this);
  }

  /// Reads to the end, whether or not anything listens.
  void peer_has_exited() noexcept {
    peer_has_exited_ = true;
    update();
  }
  void peer_has_closed() noexcept {
    if (!has_receiver_ && !is_heard<event::message>()) close();
  }

  void listeners_changed() noexcept final { update(); }

 protected:
  ~message_channel_state() = default;

 private:
  static constexpr std::size_t none = std::string_view::npos;

  result<stream> open_half(os::descriptor socket, bool reads, const origin& from) noexcept {
    return open_beside<stream, polled_stream>(*this, task_kind::stream, from, std::move(socket),
                                              io_descriptor::kind::socket,
                                              stream_traits{.reads = reads, .writes = !reads});
  }

  RONDO_COLD [[nodiscard]] error overlong(std::string_view operation) const {
    return error{errc::too_long}
        .because("the message is longer than the limit of " + std::to_string(limit_) + " bytes")
        .during(operation);
  }
  RONDO_COLD static error invalid(const std::string& why) {
    return error{std::errc::invalid_argument}.because(why).during("send");
  }

  // Node ends its process if a line is not JSON.
  result<write_result> frame(std::string_view json) {
    if (json.size() > limit_) return overlong("send");
    const json_scan scan{json};
    if (!scan.is_valid())
      return invalid("the message is not JSON, at byte " + std::to_string(scan.stopped_at()));
    if (!scan.internal_command().empty()) return invalid("a cmd that starts with NODE_ is reserved");
    for (std::size_t at = 0; scan.has_line_break() && (at = json.find_first_of("\r\n")) != none;) {
      out_.write(json.substr(0, at));
      json.remove_prefix(at + 1);
    }
    out_.write(json);
    return out_.write("\n");
  }

  void tell_drain() {
    const auto held = hold();
    emit<event::drain>();
  }

  void input_closed(const event::close& last) {
    has_input_closed_ = true;
    if (last.error && !is_hang_up(*last.error)) return break_off(*last.error);
    out_.close();
    update();
  }

  void output_closed(const event::close& last) {
    if (last.error && !is_hang_up(*last.error)) return break_off(*last.error);
    if (is_leaving_) in_.close();
  }

  /// The messages that are whole are still delivered.
  void break_off(const error& why) noexcept {
    if (!fault_) fault_ = why;
    in_.close();
    out_.close();
    update();
  }

  void received(std::string_view bytes) {
    if (is_leaving_) return;  // read only so that a peer which is leaving too can finish its writes
    if (const result<> stored = inbox_.append(bytes); !stored) return break_off(stored.error());
    const auto held = hold();
    const on_exit afterwards{[this] { update(); }};
    deliver();
  }

  /// The length of the first message, or `none` if it is not whole.
  std::size_t first_length() noexcept {
    const std::size_t found = inbox_.view().find('\n', searched_);
    searched_ = std::min(found, inbox_.size());
    return found;
  }

  void deliver() {
    while (is_open() && !is_leaving_ && wants_messages()) {
      const std::size_t length = first_length();
      if (searched_ > limit_) return drop_inbox(), break_off(overlong("receive"));
      if (length == none) return;
      const on_exit done{[&] { inbox_.consume(length + 1), searched_ = 0; }};
      const std::string_view line = inbox_.view().substr(0, length);
      if (line.empty() || (json_scan::may_be_internal(line) && obey(line))) continue;
      if (std::string_view given = line; !receivers_.empty()) receivers_.fulfil_first(&given);
      emit(event::message{line});
    }
  }

  /// True for an internal message. Node sends nothing more until a socket that it passed has been answered.
  bool obey(std::string_view line) {
    const json_scan scan{line};
    if (scan.internal_command() == "NODE_HANDLE" && out_.queued() < limit_)
      out_.write("{\"cmd\":\"NODE_HANDLE_NACK\"}\n");
    return !scan.internal_command().empty();
  }

  void drop_inbox() noexcept { inbox_.clear(), searched_ = 0; }

  [[nodiscard]] bool has_message() noexcept {
    return !is_leaving_ && (first_length() != none || searched_ > limit_);
  }
  [[nodiscard]] bool wants_messages() noexcept { return is_heard<event::message>() || !receivers_.empty(); }
  [[nodiscard]] bool is_message_due() noexcept { return wants_messages() && has_message(); }
  [[nodiscard]] bool is_end_due() noexcept {
    return has_input_closed_ && (!told_disconnect_ || !has_message());
  }

  void proceed() final {
    const auto held = hold();
    const on_exit afterwards{[this] { update(); }};
    if (refusal_) return report_error(*std::exchange(refusal_, {}));
    if (is_message_due()) return deliver();
    if (!is_end_due()) return;
    if (!std::exchange(told_disconnect_, true)) return emit<event::disconnect>();
    if (!fault_ && !inbox_.empty() && !is_leaving_)
      fault_ = error{errc::ended_early}.because("the peer left in the middle of a message").during("receive");
    if (!fault_) return close();
    if (!is_heard<event::error>() && !is_heard<event::close>() && receivers_.empty())
      write_diagnostic(fault_->message().c_str());
    fail(*fault_);
  }

  void update() noexcept {
    if (!is_open()) return;
    const bool awaits_end = is_heard<event::disconnect>() || is_heard<event::close>();
    const bool awaits_message = wants_messages() && !has_message();
    set_reading(is_leaving_ || awaits_message ||
                ((awaits_end || peer_has_exited_) && inbox_.size() <= limit_));
    set_active(in_.is_open() && reading_.active() && (awaits_message || awaits_end));
    if (refusal_ || is_message_due() || is_end_due()) proceed_soon();
  }

  void set_reading(bool wanted) noexcept {
    if (wanted == reading_.active() || !in_.is_open()) return;
    if (!wanted) return void(in_.off(reading_));
    const auto listen = [this] {
      return listening_.on<event::data>(in_, [this](const event::data& more) { received(more.bytes); });
    };
    reading_ = capture(listen).value_or(listener{});
    if (!reading_) fail(errc::no_room);
  }

  void release() noexcept final {
    failure() || is_cancelled() ? receivers_.reject_all(failure().value_or(errc::cancelled))
                                : receivers_.fulfil_all();
    listening_.cancel();
    in_.close();
    out_.close();
  }

  scope listening_{hub().loop()};
  stream in_;
  stream out_;
  listener reading_;
  wait_line receivers_;
  byte_buffer inbox_{hub().memory()};
  std::size_t searched_ = 0;  // so much of the inbox has no line feed
  std::size_t limit_ = default_limit;
  std::optional<error> refusal_;  // of a `send`, to be reported
  std::optional<error> fault_;
  bool is_leaving_ = false;
  bool has_input_closed_ = false;
  bool told_disconnect_ = false;
  bool peer_has_exited_ = false;
  bool has_receiver_ = false;  // which may come back for more, so messages are kept after the peer has gone
};

}  // namespace detail
}  // namespace rondo::inline RONDO_ABI
