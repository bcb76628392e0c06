#pragma once

#include <rondo/base/chrono.hpp>
#include <rondo/core/timer_phase.hpp>

namespace rondo::inline RONDO_ABI {
namespace detail {

template <clock_policy Clock>
class spinning_timers : public loop_timers<Clock, timer_list> {
 public:
  /// How long before a deadline the loop stops sleeping. It should exceed the system's delay in waking a
  /// thread.
  void set_spin(any_duration auto stretch) noexcept { stretch_ = delay_ticks<std::nano>(stretch); }

  template <class Loop>
  [[nodiscard]] auto next_due(Loop& loop) noexcept {
    using wait = typename Loop::wait_duration;
    const wait left = loop_timers<Clock, timer_list>::next_due(loop);
    if (!keeps_real_time || left == (wait::max)()) return left;
    const auto stretch = convert_wait<wait>(std::chrono::nanoseconds{stretch_});
    return left > stretch ? left - stretch : wait::zero();
  }

 private:
  // Spinning would not move any other clock.
  static constexpr bool keeps_real_time =
      !requires(Clock& clock) { clock.real_time({}); } && !requires(Clock& clock) { clock.skip({}); };

  ticks stretch_ = std::chrono::nanoseconds{std::chrono::microseconds{400}}.count();
};

}  // namespace detail

namespace phase {

/// A timers phase for pacing frames, meant for a few timers: `set_interval<phase::precise_timers>(...)`.
/// The loop sleeps until shortly before one is due, then goes round without sleeping, serving all else as
/// usual.
struct precise_timers final {
  template <class Policy>
  using for_policy = detail::spinning_timers<typename Policy::clock>;
};

}  // namespace phase
}  // namespace rondo::inline RONDO_ABI
