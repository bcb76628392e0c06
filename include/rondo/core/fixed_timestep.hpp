#pragma once

#include <cstdint>
#include <ratio>
#include <utility>

#include <rondo/base/chrono.hpp>
#include <rondo/core/queue_phase.hpp>
#include <rondo/core/scaled_clock.hpp>

namespace rondo::inline RONDO_ABI {

/// A phase that calls each of its callbacks `PerSecond` times a second of its `clock()`, whatever the frame
/// rate, until it is cancelled. A lap takes at most `CatchUp` steps; time beyond that is dropped, so a slow
/// machine runs slowly instead of falling ever further behind.
///
/// Only the loop's thread may use it. The loop cancels its callbacks before it destroys it.
template <std::intmax_t PerSecond, std::int64_t CatchUp = 5>
class fixed_timestep : repeating_phase {
  static_assert(PerSecond > 0 && PerSecond <= std::nano::den && CatchUp > 0,
                "rondo: fixed_timestep needs 1 to 1,000,000,000 steps a second, and a step a lap at least");

 public:
  using step_length = std::chrono::duration<std::int64_t, std::ratio<1, PerSecond>>;
  /// The length of a step in seconds.
  static constexpr double seconds = 1.0 / PerSecond;

  /// Pause it, or change its speed.
  [[nodiscard]] scaled_clock& clock() noexcept { return clock_; }
  /// How far this lap was between the last step and the next, from 0 up to 1.
  [[nodiscard]] double interpolation() const noexcept { return interpolation_; }
  [[nodiscard]] std::int64_t steps() const noexcept { return steps_; }
  [[nodiscard]] std::int64_t dropped_steps() const noexcept { return dropped_; }

  void bind(auto& loop) noexcept { clock_.attach(loop); }

  void push(task& each_step) noexcept {
    // Time with no callback owes nothing. One that takes over from the last, within a lap, inherits its debt.
    if (empty() && !stepping_) counted_ = read_steps(), owed_ = 0;
    repeating_phase::push(each_step);
  }

  bool begin(auto& /*loop*/) noexcept {
    stepping_ = !empty();
    if (!stepping_) return false;
    const std::int64_t reached = read_steps();
    owed_ += reached - std::exchange(counted_, reached);
    if (owed_ > CatchUp) dropped_ += std::exchange(owed_, CatchUp) - CatchUp;
    return true;
  }

  bool has_next(auto& loop) noexcept {
    if (repeating_phase::has_next(loop)) return true;
    if (owed_ == 0 || !repeating_phase::begin(loop)) return stepping_ = false;
    --owed_;
    ++steps_;
    return true;
  }

  using repeating_phase::keeps_alive;
  using repeating_phase::run_next;

  template <class Loop>
  [[nodiscard]] auto next_due(Loop& loop) noexcept {
    using wait = typename Loop::wait_duration;
    if (empty()) return (wait::max)();
    if (owed_ != 0 || repeating_phase::has_next(loop)) return wait::zero();
    const detail::ticks next = detail::to_ticks<std::nano>(step_length{counted_ + 1});
    return detail::real_time<wait>(
        clock_, std::chrono::nanoseconds{detail::ticks_until(next, detail::read_ticks(clock_))});
  }

 private:
  // In whole numbers, so that the steps never drift.
  std::int64_t read_steps() noexcept {
    constexpr std::int64_t second = std::nano::den;
    const detail::ticks now = detail::read_ticks(clock_);
    const std::int64_t within_second = now % second * PerSecond;
    interpolation_ = static_cast<double>(within_second % second) / second;
    return now / second * PerSecond + within_second / second;
  }

  scaled_clock clock_;
  std::int64_t counted_ = 0;
  std::int64_t owed_ = 0;
  std::int64_t steps_ = 0;
  std::int64_t dropped_ = 0;
  double interpolation_ = 0;
  bool stepping_ = false;
};

}  // namespace rondo::inline RONDO_ABI
