#pragma once

#include <limits>
#include <ratio>

#include <rondo/base/chrono.hpp>
#include <rondo/base/duration.hpp>

namespace rondo::inline RONDO_ABI {

/// What another event loop should wait for before it next calls `step`. It is a plain value.
struct host_wait {
  /// Becomes readable when there is work, or when `timeout` has become too long. It is the same for as long
  /// as the loop lives, and -1 if the poller has none.
  int descriptor = -1;
  /// `max()` if nothing is due.
  std::chrono::nanoseconds timeout{};

  /// As `poll` takes it: rounded up, and -1 for ever.
  [[nodiscard]] int timeout_milliseconds() const noexcept {
    if (timeout == (std::chrono::nanoseconds::max)()) return -1;
    return detail::convert_wait<std::chrono::duration<int, std::milli>>(timeout).count();
  }
};

}  // namespace rondo::inline RONDO_ABI
