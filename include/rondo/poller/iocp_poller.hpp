#pragma once

#include <span>

#include <rondo/base/chrono.hpp>
#include <rondo/poller/iocp/afd_backend.hpp>
#include <rondo/poller/iocp/handle_requests.hpp>

namespace rondo::inline RONDO_ABI {

/// Windows' poller. Only the loop's thread may use it, except for `wake`. Destroying it waits until the
/// kernel has let go of all that it was given.
///
/// A socket is polled, and then read or written as on POSIX, so an idle one holds no buffer. Anything else
/// that is read or written must be an overlapped pipe. On any other handle `wait_readable` ends when that is
/// signalled, and `wait_writable` at once.
class iocp_poller {
 public:
  using duration = std::chrono::nanoseconds;

  void start(io_request& request) noexcept {
    on_socket(request) ? sockets_.start(request) : others_.start(request);
  }

  io_outcome collect(io_request& request, std::span<char> spare) noexcept {
    return on_socket(request) ? sockets_.collect(request, spare) : others_.collect(request);
  }

  io_outcome cancel(io_request& request) noexcept {
    return on_socket(request) ? sockets_.cancel(request) : others_.cancel(request);
  }

  void forget(io_descriptor& source) noexcept {
    source.is_socket != 0 ? sockets_.forget(source) : others_.forget(source);
  }

  [[nodiscard]] bool busy() const noexcept { return sockets_.busy() || others_.busy(); }

  void wait(duration timeout, operation_list& finished) {
    sockets_.wait(others_.finished().empty() ? timeout : duration::zero(), finished);
    finished.append(others_.finished());
  }

  void wake() noexcept { sockets_.wake(); }

 private:
  static bool on_socket(const io_request& request) noexcept { return request.descriptor->is_socket != 0; }

  readiness_poller<detail::afd_backend> sockets_;
  detail::handle_requests others_{sockets_.backend().port()};
};

}  // namespace rondo::inline RONDO_ABI
