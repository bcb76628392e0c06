#pragma once

#include <array>
#include <cerrno>
#include <concepts>
#include <cstddef>
#include <span>

#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>

#include <rondo/base/chrono.hpp>
#include <rondo/os/posix/time.hpp>
#include <rondo/poller/eventfd_bell.hpp>
#include <rondo/poller/readiness_poller.hpp>

namespace rondo::inline RONDO_ABI {
namespace detail {

class epoll_backend {
 public:
  /// Raises an error if the process is out of descriptors.
  RONDO_NOINLINE epoll_backend()
      : epoll_(opened(::epoll_create1(EPOLL_CLOEXEC), "epoll_create1")),
        bell_(opened(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "eventfd")),
        alarm_(opened(::timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK), "timerfd_create")) {
    // Edge-triggered, both report each write or expiry without ever being read.
    epoll_event wanted{.events = EPOLLIN | EPOLLET, .data = {.ptr = nullptr}};
    for (const int own : {bell_.native(), alarm_.native()})
      if (::epoll_ctl(epoll_.native(), EPOLL_CTL_ADD, own, &wanted) < 0) os::raise_last_error("epoll_ctl");
  }

  result<> watch(io_descriptor& descriptor, unsigned wanted) noexcept {
    const int change =
        wanted == 0 ? EPOLL_CTL_DEL : (descriptor.watched == 0 ? EPOLL_CTL_ADD : EPOLL_CTL_MOD);
    epoll_event event{.events = ((wanted & readiness::readable) != 0 ? EPOLLIN : 0U) |
                                ((wanted & readiness::writable) != 0 ? EPOLLOUT : 0U),
                      .data = {.ptr = &descriptor}};
    const auto call = [&] { return ::epoll_ctl(epoll_.native(), change, descriptor.native, &event); };
    if (change != EPOLL_CTL_DEL) return os::perform("epoll_ctl", call);
    call();  // it fails only for a descriptor that is closed already
    return {};
  }

  void wait(std::chrono::nanoseconds timeout, std::invocable<io_descriptor&, unsigned> auto found) {
    if (timeout.count() > 0 && timeout != (std::chrono::nanoseconds::max)()) set_alarm(timeout);
    std::array<epoll_event, batch>
        events;  // NOLINT(cppcoreguidelines-pro-type-member-init): the kernel fills it
    const int count = ::epoll_wait(epoll_.native(), events.data(), batch, timeout.count() > 0 ? -1 : 0);
    if (count < 0 && errno != EINTR) os::raise_last_error("epoll_wait");
    for (const epoll_event& event :
         std::span{events.data(), count > 0 ? static_cast<std::size_t>(count) : 0}) {
      if (event.data.ptr == nullptr) continue;
      const bool broken = (event.events & (EPOLLERR | EPOLLHUP)) != 0;
      found(*static_cast<io_descriptor*>(event.data.ptr),
            (broken || (event.events & EPOLLIN) != 0 ? readiness::readable : 0) |
                (broken || (event.events & EPOLLOUT) != 0 ? readiness::writable : 0));
    }
  }

  void wake() noexcept { ring_eventfd(bell_.native()); }

  [[nodiscard]] int descriptor() const noexcept { return epoll_.native(); }

 private:
  static constexpr int batch = 256;

  /// epoll's own timeout is in milliseconds and subject to timer slack. A timerfd is neither.
  void set_alarm(std::chrono::nanoseconds timeout) noexcept {
    constexpr ticks same_time = 2000;  // the jitter of two clock readings, not worth a system call
    const ticks deadline = os::deadline_after(timeout);
    const bool still_set = timeout.count() > same_time && deadline - alarm_time_ < same_time &&
                           alarm_time_ - deadline < same_time;
    if (still_set) return;
    const itimerspec once{.it_interval = {}, .it_value = os::to_timespec(deadline)};
    ::timerfd_settime(alarm_.native(), TFD_TIMER_ABSTIME, &once, nullptr);
    alarm_time_ = deadline;
  }

  RONDO_NOINLINE static os::descriptor opened(int native, const char* call) {
    if (native < 0) os::raise_last_error(call);
    return os::descriptor{native};
  }

  os::descriptor epoll_;
  os::descriptor bell_;
  os::descriptor alarm_;
  ticks alarm_time_ = 0;
};

}  // namespace detail

/// Linux's poller. It holds three descriptors.
using epoll_poller = readiness_poller<detail::epoll_backend>;

}  // namespace rondo::inline RONDO_ABI
