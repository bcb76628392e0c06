#pragma once

#include <cstddef>

#include <rondo/base/chrono.hpp>
#include <rondo/io/net/tcp.hpp>

namespace rondo::inline RONDO_ABI::http {

/// A server's limits. A timeout of zero is none. It is a plain value.
struct options {
  using milliseconds = std::chrono::milliseconds;

  /// Of the request line and the headers together, and likewise of a chunk's header or the trailers: 431.
  std::size_t max_head_bytes = std::size_t{16} << 10U;
  /// Of a body that `request::read_all` reads: 413. One that is streamed has no limit.
  std::size_t max_body_bytes = std::size_t{1} << 20U;

  /// For a request's head to arrive, and then for its body: 408.
  milliseconds headers_timeout = std::chrono::seconds{60};
  milliseconds request_timeout = std::chrono::seconds{300};
  /// For the next request to start.
  milliseconds keep_alive_timeout = std::chrono::seconds{5};
  /// For any progress, while a client does not take its response or has ended its side.
  milliseconds stall_timeout = std::chrono::seconds{60};
  /// After `close`, for a request that may be on its way over an idle connection.
  milliseconds close_grace{250};

  /// For `listen`.
  rondo::tcp::options tcp{.backlog = 511};
};

}  // namespace rondo::inline RONDO_ABI::http
