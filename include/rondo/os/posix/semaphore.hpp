#pragma once

#include <algorithm>
#include <cerrno>
#include <climits>

#include <rondo/base/chrono.hpp>
#include <rondo/base/on_exit.hpp>
#include <rondo/os/posix/time.hpp>
#include <rondo/os/system.hpp>

#if RONDO_OS_LINUX
#include <semaphore.h>
#else
#include <poll.h>

#include <rondo/os/posix/wake_pipe.hpp>
#endif

// Any thread, and any signal handler, may `post` to a `semaphore`. One thread waits, and not while it is
// destroyed. A wait may take several posts at once, and may end early; `max()` is for ever.
namespace rondo::inline RONDO_ABI::os {

#if RONDO_OS_LINUX

class semaphore {
 public:
  semaphore() noexcept { ::sem_init(&native_, 0, 0); }
  semaphore(const semaphore&) = delete;
  semaphore& operator=(const semaphore&) = delete;
  ~semaphore() { ::sem_destroy(&native_); }

  void post() noexcept {
    const detail::on_exit restore{[saved = errno] { errno = saved; }};
    ::sem_post(&native_);
  }

  /// True if it took a post.
  bool wait_for(std::chrono::nanoseconds timeout) noexcept {
    if (timeout == (std::chrono::nanoseconds::max)()) return ::sem_wait(&native_) == 0;
    const timespec end = to_timespec(deadline_after(timeout));
    return ::sem_clockwait(&native_, CLOCK_MONOTONIC, &end) == 0;
  }

 private:
  sem_t native_{};
};

#else

/// macOS has no unnamed semaphores, and POSIX times them by a clock that can be set.
class semaphore {
 public:
  void post() noexcept { posts_.ring(); }

  bool wait_for(std::chrono::nanoseconds timeout) noexcept {
    const auto whole = std::chrono::floor<std::chrono::milliseconds>(timeout).count();
    pollfd posted{posts_.native(), POLLIN, 0};
    if (::poll(&posted, 1, static_cast<int>(std::clamp<decltype(+whole)>(whole, 0, INT_MAX))) > 0) {
      posts_.silence();
      return true;
    }
    if (whole == 0 && timeout.count() > 0) nap(timeout);  // which `poll` cannot express
    return false;
  }

 private:
  wake_pipe posts_ = wake_pipe::open_or_raise();
};

#endif

}  // namespace rondo::inline RONDO_ABI::os
