#pragma once

#include <ctime>
#include <limits>

#include <rondo/base/chrono.hpp>
#include <rondo/base/duration.hpp>

namespace rondo::inline RONDO_ABI::os {

/// When a wait of `timeout` ends, in nanoseconds on CLOCK_MONOTONIC.
inline detail::ticks deadline_after(std::chrono::nanoseconds timeout) noexcept {
  timespec now{};
  ::clock_gettime(CLOCK_MONOTONIC, &now);
  return detail::saturating_add(detail::ticks{now.tv_sec} * std::nano::den + now.tv_nsec, timeout.count());
}

inline timespec to_timespec(detail::ticks nanoseconds) noexcept {
  constexpr detail::ticks latest = (std::numeric_limits<std::time_t>::max)();
  const detail::ticks seconds = nanoseconds / std::nano::den;
  timespec split{};
  split.tv_sec = static_cast<std::time_t>(seconds < latest ? seconds : latest);
  split.tv_nsec = static_cast<long>(nanoseconds % std::nano::den);
  return split;
}

inline void nap(std::chrono::nanoseconds span) noexcept {
  const timespec length = to_timespec(span.count());
  ::nanosleep(&length, nullptr);
}

}  // namespace rondo::inline RONDO_ABI::os
