#pragma once

#include <array>
#include <charconv>
#include <cstddef>
#include <optional>
#include <string_view>
#include <utility>

#include <rondo/http/line.hpp>

// The transports that make streams of a request's body and of a response's.
namespace rondo::inline RONDO_ABI::detail {

class request_body : public stream_state {
 public:
  /// With no line, it is empty.
  request_body(io_hub& hub, line_handle line) noexcept : stream_state(hub, {.writes = false}), line_(line) {}

  [[nodiscard]] bool wants_bytes() const noexcept { return wanted_; }
  [[nodiscard]] bool is_being_read() noexcept { return wanted_ || is_heard<event::data>(); }

  [[nodiscard]] bool is_whole() const noexcept { return !line_; }

  void deliver(std::string_view bytes, bool is_last) {
    if (is_last) line_ = {};
    if (bytes.empty() && !is_last) return;
    wanted_ = false;
    received(bytes);
  }

 protected:
  ~request_body() = default;

 private:
  void start_read() noexcept final {
    if (is_whole()) return keep(std::string_view{});
    wanted_ = true;
    wake_line();
  }
  void stop_read() noexcept final {
    wanted_ = false;
    keep(errc::cancelled);
  }

  result<std::size_t> write_now(std::string_view /*first*/, std::string_view /*second*/) noexcept final {
    return errc::not_supported;
  }
  void start_write(byte_buffer /*bytes*/) noexcept final {}
  void shut_down() noexcept final {}
  void close_transport(byte_queue /*unsent*/) noexcept final { wake_line(); }

  void wake_line() const noexcept {
    if (http_line* line = line_.state()) line->wake();
  }

  line_handle line_;
  bool wanted_ = false;
};

class response_body : public stream_state {
 public:
  response_body(io_hub& hub, line_handle line, body_framing framing) noexcept
      : stream_state(hub, {.reads = false}), line_(line), framing_(framing) {}

  [[nodiscard]] bool is_whole() const noexcept { return !line_; }

  /// The socket takes bytes again.
  void go_on() {
    if (!held_back_) return;
    const byte_buffer bytes{*std::move(held_back_)};
    held_back_.reset();
    const result<std::size_t> written = write_now(bytes.view(), {});
    written ? sent(*written) : fail(written.error());
  }

 protected:
  ~response_body() = default;

 private:
  using kind = body_framing::kind;

  void start_read() noexcept final {}

  result<std::size_t> write_now(std::string_view first, std::string_view second) noexcept final {
    http_line* const line = line_.state();
    if (line == nullptr) return errc::closed;
    const std::size_t count = first.size() + second.size();
    if (count == 0 || line->congested()) return 0U;
    if (framing_.how == kind::counted) {
      if (count > framing_.length) return mismatch(*line);
      framing_.length -= count;
    }
    if (framing_.how == kind::chunked) {
      std::array<char, 2 * sizeof count> digits{};
      line->send({digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), count, 16).ptr});
      line->send("\r\n");
    }
    line->send(first);
    line->send(second);
    if (framing_.how == kind::chunked) line->send("\r\n");
    return count;
  }

  void start_write(byte_buffer bytes) noexcept final { held_back_.emplace(std::move(bytes)); }

  void shut_down() noexcept final {
    http_line* const line = line_.state();
    if (line == nullptr) return fail(errc::closed);
    if (framing_.how == kind::counted && framing_.length != 0) return fail(mismatch(*line));
    if (framing_.how == kind::chunked) line->send("0\r\n\r\n");
    line_ = {};
    line->end_response(true);
    has_shut_down();
  }

  void close_transport(byte_queue /*unsent*/) noexcept final {
    held_back_.reset();
    if (http_line* line = line_.state()) line->end_response(false);
  }

  static error mismatch(http_line& line) noexcept {
    line.report(wrong_length());
    return wrong_length();
  }

  line_handle line_;
  body_framing framing_;
  std::optional<byte_buffer> held_back_;
};

}  // namespace rondo::inline RONDO_ABI::detail
