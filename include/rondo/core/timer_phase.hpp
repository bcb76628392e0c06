#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>

#include <rondo/base/chrono.hpp>
#include <rondo/core/clock.hpp>
#include <rondo/core/handle.hpp>
#include <rondo/core/timer_list.hpp>
#include <rondo/core/timer_wheel.hpp>

namespace rondo::inline RONDO_ABI {

namespace phase {
struct timers;
}

/// What `set_timeout`, `set_interval` and `set_deadline` pass to a phase's `push`, after the task.
template <any_duration Duration>
struct after {
  Duration delay;
};
template <any_duration Duration>
struct every {
  Duration period;
};
template <any_time_point TimePoint>
struct at {
  TimePoint time;
};

/// `timer_wheel` or `timer_list`.
template <class Q>
concept timer_queue = requires(Q& queue, task& timer, detail::ticks now) {
  queue.insert(timer);
  queue.fired(timer);
  queue.reuse(timer);
  { queue.empty() } -> std::same_as<bool>;
  { queue.open(now) } -> std::same_as<bool>;
  { queue.next_deadline() } -> std::same_as<detail::ticks>;
  { queue.has_due() } -> std::same_as<bool>;
  { queue.take_due() } -> std::same_as<task&>;
};

namespace detail {

struct any_clock : std::chrono::steady_clock {};

/// How a `loop_ref` passes a deadline, as it does not know the clock.
using time_on_any_clock = std::chrono::time_point<any_clock, std::chrono::nanoseconds>;

/// Runs timers by deadline, then in the order of arming. `Self` supplies the `clock()`.
template <class Self, clock_policy Clock, timer_queue Queue>
class timer_phase : timer_owner {
  using clock_time = time_point_of<Clock>;
  using period = typename clock_time::period;

 public:
  timer_phase() noexcept
      : timer_owner([](timer_owner& self, task& timer) noexcept {
          static_cast<timer_phase&>(self).refresh(timer);
        }) {}

  template <class Duration>
  RONDO_INLINE void push(task& timer, after<Duration> when) noexcept {
    const ticks delay = delay_ticks<period>(when.delay);
    adopt(timer, delay);
    start(timer, delay);
  }

  template <class Duration>
  void push(task& timer, every<Duration> when) noexcept {
    next_point_ = &next_on_grid;
    timer.repeat();
    push(timer, after<Duration>{when.period});
  }

  template <class TimePoint>
  RONDO_INLINE void push(task& timer, at<TimePoint> when) noexcept {
    static_assert(std::same_as<typename TimePoint::clock, typename clock_time::clock> ||
                      std::same_as<TimePoint, time_on_any_clock>,
                  "rondo: this deadline is on another clock than the timers are");
    adopt(timer, no_delay);
    timer.deadline = to_ticks<period>(when.time.time_since_epoch());
    queue_.insert(timer);
  }

  RONDO_INLINE bool begin(auto& /*loop*/) noexcept {
    if (queue_.empty()) [[likely]]
      return false;
    return open();
  }
  [[nodiscard]] bool sort_some(auto& /*loop*/) noexcept
    requires requires(Queue& queue) { queue.sort_some(); }
  {
    return queue_.sort_some();
  }
  [[nodiscard]] bool has_next(auto& /*loop*/) noexcept { return queue_.has_due(); }

  void run_next(auto& loop) {
    task* const timer = &queue_.take_due();
    if (!timer->repeats()) {
      loop.invoke(*timer);
      return queue_.fired(*timer);
    }
    timer->deadline = next_point_(*timer, now());
    // As in Node, an interval counts as armed when its callback returns.
    const on_exit arm_again{[this, timer, generation = timer->generation()] {
      if (timer->generation() == generation) refile(*timer);
    }};
    loop.invoke(*timer);
  }

  [[nodiscard]] bool is_at_rest() const noexcept { return queue_.empty(); }
  [[nodiscard]] bool keeps_alive(auto& /*loop*/) const noexcept { return has_referenced(); }

 protected:
  using span = std::chrono::duration<ticks, period>;

  [[nodiscard]] span until_next() noexcept {
    if (queue_.has_due()) return span::zero();  // left over by limited<>
    const ticks deadline = queue_.next_deadline();
    return span{deadline == never ? never : ticks_until(deadline, now())};
  }

 private:
  static constexpr ticks no_delay = -1;

  RONDO_INLINE ticks now() noexcept { return read_ticks(static_cast<Self&>(*this).clock()); }

  RONDO_INLINE void adopt(task& timer, ticks delay) noexcept {
    timer.join(static_cast<timer_owner&>(*this));
    queue_.reuse(timer);
    timer.period = delay;
  }

  RONDO_TINY void start(task& timer, ticks delay) noexcept {
    timer.deadline = saturating_add(now(), delay);
    queue_.insert(timer);
  }

  RONDO_NOINLINE bool open() noexcept { return queue_.open(now()); }

  void refresh(task& timer) noexcept {
    if (timer.period == no_delay) return;
    timer.deadline = saturating_add(now(), timer.period);
    refile(timer);
  }

  RONDO_NOINLINE void refile(task& timer) noexcept {
    timer.unlink();
    queue_.insert(timer);
  }

  /// The first point of the interval's grid after `time`: no drift, and no burst after a stall.
  static ticks next_on_grid(const task& timer, ticks time) noexcept {
    if (timer.period == 0) return time;
    const auto step = static_cast<std::uint64_t>(timer.period);
    const std::uint64_t late = remainder_of(static_cast<std::uint64_t>(time - timer.deadline), step);
    return saturating_add(time, static_cast<ticks>(step - late));
  }

  Queue queue_;
  ticks (*next_point_)(const task&, ticks) noexcept = nullptr;  // so that only intervals link next_on_grid
};

}  // namespace detail

/// A timers phase on the loop's own clock, which is what `phase::timers` stands for.
/// Only the loop's thread may use it. The loop cancels its timers before it destroys it.
template <clock_policy Clock, timer_queue Queue = timer_wheel>
class loop_timers : public detail::timer_phase<loop_timers<Clock, Queue>, Clock, Queue> {
 public:
  using role = phase::timers;

  void bind(auto& loop) noexcept { clock_ = &loop.clock(); }
  [[nodiscard]] Clock& clock() noexcept { return *clock_; }
  [[nodiscard]] auto next_due(auto& /*loop*/) noexcept { return this->until_next(); }

 private:
  Clock* clock_ = nullptr;
};

/// A further timers phase, with a clock of its own: `struct game_time : timers_on<manual_clock> {}`.
/// Only the loop's thread may use it. The loop cancels its timers before it destroys it.
template <clock_policy Clock, timer_queue Queue = timer_wheel>
class timers_on : public detail::timer_phase<timers_on<Clock, Queue>, Clock, Queue> {
 public:
  void bind(auto& loop) noexcept {
    if constexpr (requires { clock_.attach(loop); }) clock_.attach(loop);
  }
  [[nodiscard]] Clock& clock() noexcept { return clock_; }

  template <class Loop>
  [[nodiscard]] auto next_due(Loop& /*loop*/) noexcept {
    return detail::real_time<typename Loop::wait_duration>(clock_, this->until_next());
  }

 private:
  [[no_unique_address]] Clock clock_;
};

}  // namespace rondo::inline RONDO_ABI
