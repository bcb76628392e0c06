#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <rondo/base/chrono.hpp>
#include <rondo/http/options.hpp>
#include <rondo/http/request_head.hpp>
#include <rondo/http/response_head.hpp>
#include <rondo/io/stream.hpp>

namespace rondo::inline RONDO_ABI::detail {

/// What the connections of one server share.
struct http_site {
  explicit http_site(const http::options& chosen) : options(chosen) {
    if (const auto seconds = std::chrono::floor<std::chrono::seconds>(chosen.keep_alive_timeout).count();
        seconds > 0)
      keep_alive_lines += "Keep-Alive: timeout=" + std::to_string(seconds) + "\r\n";
  }

  /// A handler has gone wrong.
  virtual void report(const error& what) noexcept = 0;

  http::options options;
  std::string keep_alive_lines = "Connection: keep-alive\r\n";
  date_line date;
  std::string scratch;
  bool closing = false;

 protected:
  ~http_site() = default;
};

/// How the end of a response's body is told.
struct body_framing {
  enum class kind : unsigned char { none, counted, chunked, until_close };

  kind how;
  std::uint64_t length = 0;
};

/// For a failure that no listener can be told.
RONDO_COLD inline void print_http_failure(const error& what) noexcept {
  if (!capture([&] { write_diagnostic(("HTTP server: " + what.message()).c_str()); }))
    write_diagnostic(what.summary());
}

RONDO_COLD inline error wrong_length() noexcept {
  return naming(std::errc::invalid_argument, "send a body that differs from its Content-Length");
}

/// The writing side of an HTTP connection, which is all that a response and the bodies know of it.
class http_line : public io_object {
 public:
  [[nodiscard]] const stream& socket() const noexcept { return socket_; }
  [[nodiscard]] const http::options& options() const noexcept { return site_->options; }
  [[nodiscard]] bool congested() const noexcept { return congested_; }

  /// Has the connection look for something to do, outside of the caller.
  void wake() noexcept {
    if (!working_) proceed_soon();
  }

  void send(std::string_view bytes) noexcept {
    bytes_sent_ += bytes.size();
    if (bytes.empty() || socket_.write(bytes)) return;
    congested_ = true;
    wake();
  }

  /// `length` is that of the whole body, if it is known.
  body_framing send_head(const request_head& asked, const response_head& answer,
                         std::optional<std::uint64_t> length) {
    using enum body_framing::kind;
    const bool has_body = answer.allows_body() && asked.method != "HEAD";
    const body_framing framing{!has_body      ? none
                               : length       ? counted
                               : asked.is_1_1 ? chunked
                                              : until_close,
                               length.value_or(0)};
    is_last_ =
        is_last_ || !asked.keeps_alive || answer.closes() || site_->closing || framing.how == until_close;

    std::string& text = site_->scratch;
    text.clear();
    answer.append_to(text);
    const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
    const std::string_view date = answer.has_date() ? "" : site_->date.at(now);
    const std::string_view kept =
        is_last_ ? std::string_view{"Connection: close\r\n"} : site_->keep_alive_lines;
    if (length && answer.allows_body())
      append_all(text, date, kept, "Content-Length: ", http_decimal{*length}, "\r\n\r\n");
    else
      append_all(text, date, kept, framing.how == chunked ? "Transfer-Encoding: chunked\r\n\r\n" : "\r\n");
    send(text);
    return framing;
  }

  /// The connection ends after this response.
  void make_last() noexcept { is_last_ = true; }

  /// One that is not `whole` ends the connection, which is how the client can tell.
  void end_response(bool whole) noexcept {
    responded_ = true;
    is_last_ = is_last_ || !whole;
    wake();
  }

  /// Whether some of the request's body has been thrown away, as nothing wanted it.
  [[nodiscard]] virtual bool is_dropping_body() const noexcept = 0;

  void report(const error& what) noexcept { site_->report(what); }

 protected:
  http_line(io_hub& hub, stream socket, http_site& site) noexcept
      : io_object(hub), socket_(socket), site_(&site) {}
  ~http_line() = default;

  /// By the system, which takes no more than the client makes room for.
  [[nodiscard]] std::uint64_t bytes_taken() const noexcept { return bytes_sent_ - socket_.queued(); }

  stream socket_;
  http_site* site_;
  std::uint64_t bytes_sent_ = 0;
  bool working_ = false;
  bool congested_ = false;
  bool responded_ = false;
  bool is_last_ = false;
};

struct line_handle : io_handle<line_handle, http_line> {
  using io_handle::io_handle;
};

}  // namespace rondo::inline RONDO_ABI::detail
