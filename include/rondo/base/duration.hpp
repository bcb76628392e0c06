#pragma once

#include <concepts>
#include <cstdint>
#include <limits>
#include <ratio>
#include <type_traits>
#include <utility>

#include <rondo/base/chrono.hpp>
#include <rondo/base/config.hpp>

namespace rondo::inline RONDO_ABI {

template <class T>
concept any_duration = std::same_as<T, std::chrono::duration<typename T::rep, typename T::period>>;

template <class T>
concept any_time_point = std::same_as<T, std::chrono::time_point<typename T::clock, typename T::duration>>;

namespace detail {

/// Time inside the loop: a count of some clock's ticks.
using ticks = std::int64_t;
inline constexpr ticks never = (std::numeric_limits<ticks>::max)();
inline constexpr ticks long_ago = (std::numeric_limits<ticks>::min)();

/// `span` must not be negative.
constexpr ticks saturating_add(ticks time, ticks span) noexcept {
  const auto sum = static_cast<ticks>(static_cast<std::uint64_t>(time) + static_cast<std::uint64_t>(span));
  return sum < time ? never : sum;
}

constexpr void lower(ticks& time, ticks to) noexcept { time = to < time ? to : time; }

/// The ticks from `now` to `time`: zero if it has passed, `never` if it never comes.
constexpr ticks ticks_until(ticks time, ticks now) noexcept {
  if (time <= now) return 0;
  const auto left = static_cast<ticks>(static_cast<std::uint64_t>(time) - static_cast<std::uint64_t>(now));
  return time == never || left < 0 ? never : left;
}

/// `span % step` by subtraction, as a 64-bit division links 750 bytes on a Cortex-M. `step` must not be zero.
constexpr std::uint64_t remainder_of(std::uint64_t span, std::uint64_t step) noexcept {
  while (span >= step) {
    std::uint64_t multiple = step;
    while (multiple <= span - multiple) multiple *= 2;
    span -= multiple;
  }
  return span;
}

template <std::floating_point Real>
constexpr ticks round_up(Real exact) noexcept {
  constexpr auto limit = static_cast<Real>(never);
  if (exact >= limit) return never;
  if (exact <= -limit) return long_ago;
  if (exact != exact) return 0;  // NOLINT(misc-redundant-expression): NaN, without <cmath>
  const auto whole = static_cast<ticks>(exact);
  return static_cast<Real>(whole) < exact ? whole + 1 : whole;
}

/// Any duration in ticks of `Period`. It rounds up, so no timer is early, and saturates instead of
/// overflowing.
template <class Period, any_duration Duration>
constexpr ticks to_ticks(Duration span) noexcept {
  using rep = typename Duration::rep;
  using scale = std::ratio_divide<typename Duration::period, Period>;
  if constexpr (std::is_floating_point_v<rep>) {
    using real = std::common_type_t<rep, double>;
    return round_up(static_cast<real>(span.count()) * static_cast<real>(scale::num) /
                    static_cast<real>(scale::den));
  } else if constexpr (scale::den > never / scale::num || sizeof(rep) > sizeof(ticks)) {
    return to_ticks<Period>(std::chrono::duration<long double, typename Duration::period>{span});
  } else {
    using wide = std::conditional_t<std::is_signed_v<rep>, ticks, std::uint64_t>;
    const auto whole = static_cast<wide>(span.count()) / wide{scale::den};
    const auto part = static_cast<ticks>(static_cast<wide>(span.count()) % wide{scale::den}) * scale::num;
    if (whole > wide{never / scale::num}) return never;
    if (std::cmp_less_equal(whole, long_ago / scale::num)) return long_ago;
    const ticks rest = part / scale::den + (part % scale::den > 0 ? 1 : 0);
    const ticks most = static_cast<ticks>(whole) * scale::num;
    return rest > 0 ? saturating_add(most, rest) : most + rest;
  }
}

/// As `to_ticks`, for a delay: less than zero is zero.
template <class Period, any_duration Duration>
constexpr ticks delay_ticks(Duration delay) noexcept {
  const ticks count = to_ticks<Period>(delay);
  return count < 0 ? 0 : count;
}

/// Converts a wait, where `max()` means "for ever" in every unit.
template <any_duration To, any_duration From>
constexpr To convert_wait(From wait) noexcept {
  if constexpr (std::same_as<To, From>) return wait.count() < 0 ? From::zero() : wait;
  const ticks count = delay_ticks<typename To::period>(wait);
  if (wait == (From::max)() || std::cmp_greater_equal(count, (To::max)().count())) return (To::max)();
  return To{static_cast<typename To::rep>(count)};
}

}  // namespace detail
}  // namespace rondo::inline RONDO_ABI
