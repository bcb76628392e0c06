#pragma once

#include <rondo/base/chrono.hpp>
#include <rondo/core/clock.hpp>
#include <rondo/core/loop_core.hpp>

namespace rondo::inline RONDO_ABI {

/// Follows its loop's clock at any speed, from zero: game time that can pause or slow down. It is for a phase
/// that has a clock of its own, such as `timers_on<scaled_clock>`. Only the loop's thread may use it.
class scaled_clock {
 public:
  using time_point = rondo::time_point;
  using duration = time_point::duration;

  template <class Loop>
  void attach(Loop& loop) noexcept {
    loop_ = &loop;
    core_ = &loop.core();
    read_loop_ = [](void* followed) noexcept {
      return detail::to_ticks<duration::period>(static_cast<Loop*>(followed)->now().time_since_epoch());
    };
    loop_time_at_change_ = read_loop_(loop_);
  }

  [[nodiscard]] time_point now() const noexcept { return time_point{duration{time_at(read_loop_(loop_))}}; }

  /// 1 is the loop's own speed. Less than zero, or not a number, is zero.
  void set_speed(double speed) noexcept {
    change(speed > 0 ? (speed < fastest ? speed : fastest) : 0, paused_);
  }
  [[nodiscard]] double speed() const noexcept { return speed_; }

  void pause() noexcept { change(speed_, true); }
  void resume() noexcept { change(speed_, false); }
  [[nodiscard]] bool paused() const noexcept { return paused_; }

  [[nodiscard]] duration real_time(duration span) const noexcept {
    return duration{rate() > 0 ? detail::round_up(static_cast<double>(span.count()) / rate())
                               : detail::never};
  }

 private:
  static constexpr double fastest = 1e9;

  [[nodiscard]] double rate() const noexcept { return paused_ ? 0 : speed_; }

  [[nodiscard]] detail::ticks time_at(detail::ticks loop_time) const noexcept {
    const detail::ticks passed = loop_time - loop_time_at_change_;
    const detail::ticks scaled =
        rate() == 1 ? passed : detail::round_up(static_cast<double>(passed) * rate());
    const detail::ticks time = detail::saturating_add(time_at_change_, scaled);
    return time == detail::never ? time - 1 : time;
  }

  void change(double speed, bool paused) noexcept {
    const detail::ticks loop_time = read_loop_(loop_);
    time_at_change_ = time_at(loop_time);
    loop_time_at_change_ = loop_time;
    speed_ = speed;
    paused_ = paused;
    if (core_ != nullptr) core_->tell_host();  // its timeout was for the old speed
  }

  void* loop_ = nullptr;
  detail::loop_core* core_ = nullptr;
  detail::ticks (*read_loop_)(void*) noexcept = [](void*) noexcept { return detail::ticks{0}; };
  detail::ticks loop_time_at_change_ = 0;
  detail::ticks time_at_change_ = 0;
  double speed_ = 1;
  bool paused_ = false;
};

}  // namespace rondo::inline RONDO_ABI
