#pragma once

#include <concepts>

#include <rondo/base/chrono.hpp>
#include <rondo/base/duration.hpp>

namespace rondo::inline RONDO_ABI {

/// All of Rondo's hosted clocks, and `loop_ref`, tell the time in this type.
using time_point = std::chrono::steady_clock::time_point;

/// An object whose `now()` never goes back. Two optional members say how the loop waits for it:
/// `real_time(d)`, how long it takes to move by `d` (`max()` if it does not move by itself), and
/// `skip(d)`, which the loop calls instead of sleeping.
template <class C>
concept clock_policy = requires(C& clock) {
  { clock.now() } -> any_time_point;
  requires std::integral<typename decltype(clock.now())::rep>;
};

template <clock_policy Clock>
using time_point_of = decltype(std::declval<Clock&>().now());

/// The system's monotonic clock. Any thread may read it.
struct steady_clock {
  using time_point = rondo::time_point;
  using duration = time_point::duration;

  [[nodiscard]] static time_point now() noexcept { return std::chrono::steady_clock::now(); }
};

/// Moves only by `advance`. Only its loop's thread may use it.
class manual_clock {
 public:
  using time_point = rondo::time_point;
  using duration = time_point::duration;

  [[nodiscard]] time_point now() const noexcept { return time_point{duration{now_}}; }

  /// Ignores a negative `span`.
  void advance(any_duration auto span) noexcept {
    now_ = detail::saturating_add(now_, detail::delay_ticks<duration::period>(span));
    if (now_ == detail::never) --now_;
  }

  [[nodiscard]] static duration real_time(duration /*span*/) noexcept { return (duration::max)(); }

 private:
  detail::ticks now_ = 0;
};

/// Stands still, and jumps to the next deadline when the loop would sleep and no pool work is under way.
/// Only its loop's thread may use it.
class virtual_clock : public manual_clock {
 public:
  void skip(duration span) noexcept { advance(span); }
};

namespace detail {

template <clock_policy Clock>
RONDO_INLINE ticks read_ticks(Clock& clock) noexcept {
  return static_cast<ticks>(clock.now().time_since_epoch().count());
}

/// How long to sleep for `clock` to move by `span`.
template <any_duration Wait, clock_policy Clock, any_duration Span>
Wait real_time(Clock& clock, Span span) noexcept {
  if constexpr (requires { clock.real_time(span); })
    if (span != Span::zero() && span != (Span::max)()) return convert_wait<Wait>(clock.real_time(span));
  return convert_wait<Wait>(span);
}

}  // namespace detail
}  // namespace rondo::inline RONDO_ABI
