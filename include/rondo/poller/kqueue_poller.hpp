#pragma once

#include <rondo/os/system.hpp>

#if RONDO_OS_KQUEUE

#include <algorithm>
#include <cerrno>
#include <concepts>
#include <utility>

#include <sys/stat.h>

#include <rondo/base/chrono.hpp>
#include <rondo/os/posix/kqueue.hpp>
#include <rondo/os/posix/wake_pipe.hpp>
#include <rondo/poller/readiness_poller.hpp>

namespace rondo::inline RONDO_ABI {
namespace detail {

class kqueue_backend {
 public:
  /// Raises an error if the process is out of descriptors.
  RONDO_NOINLINE kqueue_backend() : queue_(or_raise(os::kernel_queue::open())) {
    or_raise(queue_.apply(os::make_event(bell_.native(), EVFILT_READ, EV_ADD)));
  }

  result<> watch(io_descriptor& source, unsigned wanted) noexcept {
    if (source.watched == 0 && is_regular_file(source)) return readiness::always;
    if (result<> changed = change(source, wanted, readiness::readable); !changed) return changed;
    return change(source, wanted, readiness::writable);
  }

  void wait(std::chrono::nanoseconds timeout, std::invocable<io_descriptor&, unsigned> auto found) {
    const bool is_timed = timeout.count() > 0 && timeout != (std::chrono::nanoseconds::max)();
    if (is_timed) timeout = (std::min)(timeout, longest_wait);
    // The timeout alone may be stretched to save power. Adding the timer again sets it anew.
    const os::kernel_event alarm =
        os::make_event(0, EVFILT_TIMER, EV_ADD | EV_ONESHOT, precisely, timeout.count());
    os::kernel_queue::batch room;  // NOLINT(cppcoreguidelines-pro-type-member-init): the kernel fills it
    const bool sets_alarm = is_timed && has_alarm_;
    for (const os::kernel_event& event :
         or_raise(queue_.wait(room, timeout, sets_alarm ? &alarm : nullptr))) {
      if ((event.flags & EV_ERROR) != 0)
        has_alarm_ = false;  // the system is out of timers, or too old for these
      else if (event.udata != nullptr)
        found(*static_cast<io_descriptor*>(event.udata),
              event.filter == EVFILT_READ ? readiness::readable : readiness::writable);
      else if (event.filter == EVFILT_READ)
        bell_.silence();
    }
  }

  /// POSIX allows a signal handler to write to a pipe. No system says so of EVFILT_USER.
  void wake() noexcept { bell_.ring(); }

  [[nodiscard]] int descriptor() const noexcept { return queue_.native(); }

 private:
  static constexpr std::chrono::nanoseconds longest_wait = std::chrono::hours{24};  // macOS refuses years
#if RONDO_OS_APPLE
  static constexpr unsigned precisely = NOTE_NSECONDS | NOTE_CRITICAL;
  static constexpr unsigned any_device = NOTE_LOWAT;  // of 1: without it, macOS refuses most devices
#else
  static constexpr unsigned precisely = NOTE_NSECONDS;
  static constexpr unsigned any_device = 0;
#endif

  template <class T>
  static T or_raise(result<T> outcome) {
    if (!outcome) outcome.error().during("kqueue").raise();
    return std::move(outcome).value();
  }

  /// kqueue would never report one at its end.
  static bool is_regular_file(const io_descriptor& source) noexcept {
    struct stat found{};
    return source.is_socket == 0 && ::fstat(source.native, &found) == 0 && S_ISREG(found.st_mode);
  }

  result<> change(io_descriptor& source, unsigned wanted, unsigned direction) const noexcept {
    if (((wanted ^ source.watched) & direction) == 0) return {};
    const short filter = direction == readiness::readable ? EVFILT_READ : EVFILT_WRITE;
    if ((wanted & direction) == 0) {
      (void)queue_.apply(os::make_event(source.native, filter, EV_DELETE));  // fails if it is closed already
      return {};
    }
    const unsigned notes = source.is_socket == 0 ? any_device : 0;
    result<> added = queue_.apply(os::make_event(source.native, filter, EV_ADD, notes, 1, &source));
    if (added) return added;
    // A pipe whose reader has gone is refused, by NetBSD as a bad descriptor. Writing to it tells of that.
    const int number = added.error().value();
    const bool has_no_reader = number == EPIPE || (number == EBADF && ::fcntl(source.native, F_GETFD) != -1);
    return has_no_reader ? readiness::always : std::move(added);
  }

  os::kernel_queue queue_;
  os::wake_pipe bell_ = os::wake_pipe::open_or_raise();
  bool has_alarm_ = true;
};

}  // namespace detail

/// The poller of macOS and the BSDs. It holds three descriptors.
using kqueue_poller = readiness_poller<detail::kqueue_backend>;

}  // namespace rondo::inline RONDO_ABI

#endif
