// What a timer's row would cost if cancelling, arming and waiting did only what they must.

#include <algorithm>
#include <array>
#include <cerrno>
#include <utility>

#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "benchmarks/core/timers.hpp"

namespace bench::timers {
namespace {

/// Finds the timer by its handle, sees that it is live, and takes it out of its list. Then it stores a
/// callback and a deadline there, and puts it in another. It frees no slot, counts nothing and keeps no
/// order.
template <class Callback>
class bare_timers {
 public:
  bare_timers(std::size_t count, Callback callback) : timers_(count), handles_(count), callback_{callback} {
    for (std::size_t index = 0; index < count; ++index) handles_[index].named = &timers_[index];
  }

  void mark_origin() {}

  void arm_at(std::size_t index, microseconds offset) {
    arm(index, [=] { return offset; });
  }
  void arm_after(std::size_t index, microseconds delay) {
    arm(index, [=] { return std::chrono::steady_clock::now().time_since_epoch() + delay; });
  }

  std::size_t cancel_all() {
    const auto live = std::ranges::count_if(timers_, [](const timer& each) { return each.next != &each; });
    for (timer& each : timers_) each.unlink(), each.next = each.previous = &each;
    return static_cast<std::size_t>(live);
  }

  void run() {
    for (link& bucket : buckets_)
      for (link* at = bucket.next; at != &bucket; at = at->next) static_cast<timer*>(at)->callback();
  }

 private:
  struct link {
    void unlink() const { previous->next = next, next->previous = previous; }

    link* next = this;
    link* previous = this;
  };
  struct timer : link {
    std::uint64_t generation = 0;
    std::chrono::nanoseconds deadline{};
    Callback callback{};
    std::array<std::byte, 32 - sizeof(Callback) + sizeof(void*)> room_for_captures_and_their_function{};
  };
  struct handle {
    timer* named = nullptr;
    std::uint64_t generation = 0;
  };

  [[gnu::always_inline]] void arm(std::size_t index, auto deadline) {
    handle& name = handles_[index];
    timer& found = *name.named;
    if (found.generation != name.generation) return;
    found.unlink();
    name.generation = ++found.generation;
    found.callback = callback_;
    found.deadline = deadline();
    link& bucket = buckets_[static_cast<std::size_t>(found.deadline.count() >> 30U) % buckets_.size()];
    found.next = &bucket;
    bucket.previous->next = &found;
    found.previous = std::exchange(bucket.previous, &found);
  }

  std::vector<timer> timers_;
  std::vector<handle> handles_;
  std::array<link, 64> buckets_;
  Callback callback_;
};

/// One timerfd, waited for as a loop must: in epoll, where other descriptors could be too.
template <class Callback>
class bare_alarm {
 public:
  bare_alarm(std::size_t /*count*/, Callback callback) : callback_{callback} {
    epoll_event wanted{.events = EPOLLIN | EPOLLET, .data = {}};
    check(::epoll_ctl(epoll_, EPOLL_CTL_ADD, alarm_, &wanted) == 0, "epoll watches a timerfd");
  }
  bare_alarm(const bare_alarm&) = delete;
  bare_alarm& operator=(const bare_alarm&) = delete;
  ~bare_alarm() {
    ::close(alarm_);
    ::close(epoll_);
  }

  /// For less than a second.
  void arm_after(std::size_t /*index*/, std::chrono::nanoseconds delay) const {
    const itimerspec once{.it_interval = {}, .it_value = {.tv_sec = 0, .tv_nsec = delay.count()}};
    ::timerfd_settime(alarm_, 0, &once, nullptr);
  }

  void run() {
    epoll_event expired{};
    while (::epoll_wait(epoll_, &expired, 1, -1) != 1) check(errno == EINTR, "epoll waits");
    callback_();
  }

 private:
  int epoll_ = ::epoll_create1(EPOLL_CLOEXEC);
  int alarm_ = ::timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
  Callback callback_;
};

const contender entered{no_library,
                        {{deadline_few, rearm<bare_timers, by::deadline>},
                         {deadline_some, rearm<bare_timers, by::deadline>},
                         {deadline_many, rearm<bare_timers, by::deadline>},
                         {delay_few, rearm<bare_timers, by::delay>},
                         {delay_many, rearm<bare_timers, by::delay>},
                         {lateness, time_lateness<bare_alarm>}}};

}  // namespace
}  // namespace bench::timers
