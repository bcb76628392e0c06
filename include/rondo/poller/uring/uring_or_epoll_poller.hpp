#pragma once

#include <optional>
#include <span>

#include <rondo/base/chrono.hpp>
#include <rondo/poller/epoll_poller.hpp>
#include <rondo/poller/uring/uring_poller.hpp>

namespace rondo::inline RONDO_ABI {

/// A `uring_poller` if the kernel grants a ring, or else an `epoll_poller`. It chooses as it is constructed.
/// Only the loop's thread may use it, except for `wake`. Its requests must have been cancelled before it is
/// destroyed.
class uring_or_epoll_poller {
 public:
  using duration = std::chrono::nanoseconds;

  /// Raises an error only if epoll is refused too.
  RONDO_NOINLINE uring_or_epoll_poller() : uring_status_(uring_.open()) {
    if (!uring_status_) epoll_.emplace();
  }

  /// Tests true if io_uring is in use, and otherwise says why not.
  [[nodiscard]] const result<>& uring_status() const noexcept { return uring_status_; }

  void start(io_request& request) noexcept { epoll_ ? epoll_->start(request) : uring_.start(request); }
  io_outcome collect(io_request& request, std::span<char> spare) noexcept {
    return epoll_ ? epoll_->collect(request, spare) : uring_.collect(request, spare);
  }
  io_outcome cancel(io_request& request) noexcept {
    return epoll_ ? epoll_->cancel(request) : uring_.cancel(request);
  }
  void forget(io_descriptor& source) noexcept { epoll_ ? epoll_->forget(source) : uring_.forget(source); }
  [[nodiscard]] bool busy() const noexcept { return epoll_ ? epoll_->busy() : uring_.busy(); }
  void wait(duration timeout, operation_list& finished) {
    epoll_ ? epoll_->wait(timeout, finished) : uring_.wait(timeout, finished);
  }
  void wake() noexcept { epoll_ ? epoll_->wake() : uring_.wake(); }
  [[nodiscard]] int descriptor() const noexcept {
    return epoll_ ? epoll_->descriptor() : uring_.descriptor();
  }
  void serve_host() noexcept { epoll_ ? epoll_->serve_host() : uring_.serve_host(); }

 private:
  uring_poller uring_{uring_poller::unopened{}};
  result<> uring_status_;
  std::optional<epoll_poller> epoll_;
};

}  // namespace rondo::inline RONDO_ABI
