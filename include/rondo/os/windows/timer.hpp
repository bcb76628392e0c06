#pragma once

#include <rondo/base/chrono.hpp>
#include <rondo/os/windows/descriptor.hpp>

namespace rondo::inline RONDO_ABI::os {

/// The timeouts of Windows' waits go by its tick, which is 15.6 ms. This timer does not. A wait that it ends
/// resets it.
inline result<descriptor> open_timer() noexcept {
  constexpr DWORD high_resolution = 2;  // older headers lack the name
  return open_native("CreateWaitableTimerEx", [] {
    return ::CreateWaitableTimerExW(nullptr, nullptr, high_resolution, TIMER_MODIFY_STATE | SYNCHRONIZE);
  });
}

inline void set_timer(const descriptor& timer, std::chrono::nanoseconds span) noexcept {
  LARGE_INTEGER due{};
  due.QuadPart = -(span.count() / 100 + 1);  // a negative time counts from now
  ::SetWaitableTimer(as_handle(timer), &due, 0, nullptr, nullptr, FALSE);
}

}  // namespace rondo::inline RONDO_ABI::os
