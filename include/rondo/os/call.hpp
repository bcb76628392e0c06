#pragma once

#include <algorithm>
#include <cerrno>
#include <concepts>
#include <cstddef>
#include <string_view>
#include <system_error>
#include <type_traits>

#include <rondo/base/result.hpp>

#ifdef _WIN32
#include <rondo/os/windows/last_error.hpp>
#endif

namespace rondo::inline RONDO_ABI::os {

/// What a test makes of one system call.
struct fault {
  int number = 0;         // the call is not made, and fails with this
  bool is_short = false;  // a transfer is asked for only half of its bytes
};

// The seam for tests: a program whose every file has this macro defines the function, for any thread.
#ifdef RONDO_INJECT_FAULTS
fault inject_fault(std::string_view call) noexcept;
#else
constexpr fault inject_fault(std::string_view /*call*/) noexcept { return {}; }
#endif

/// Where EAGAIN is not EWOULDBLOCK, it becomes that.
inline error error_number(int number) noexcept {
  return static_cast<std::errc>(number == EAGAIN ? EWOULDBLOCK : number);
}

#ifndef _WIN32
inline error system_error(int number) noexcept { return error_number(number); }
inline error last_error() noexcept { return system_error(errno); }
#endif

/// For a call that a loop cannot do without, straight after it has failed.
[[noreturn]] RONDO_COLD inline void raise_last_error(std::string_view call) {
  last_error().during(call).raise();
}

inline bool would_block(const error& what) noexcept { return what == std::errc::operation_would_block; }

/// Makes the system call `name`, which returns -1 on failure.
template <std::invocable Call, class Value = std::invoke_result_t<Call>>
result<Value> attempt(std::string_view name, Call call) noexcept {
  if (const fault injected = inject_fault(name); injected.number != 0) return error_number(injected.number);
  const Value value = call();
  if (value == -1) return last_error();
  return value;
}

/// The same, again for as long as a signal interrupts it.
template <std::invocable Call, class Value = std::invoke_result_t<Call>>
result<Value> retry(std::string_view name, Call call) noexcept {
  for (;;)
    if (result<Value> made = attempt(name, call); made || made.error() != std::errc::interrupted) return made;
}

/// The same, for a call that has no value.
result<> perform(std::string_view name, std::invocable auto call) noexcept {
  if (const auto made = retry(name, call); !made) return made.error();
  return {};
}

/// Linux transfers no more in one call, and macOS refuses a count past INT_MAX.
inline constexpr std::size_t largest_transfer = 0x7ffff000;

/// The same, for a call that moves up to `bytes` bytes. It is told how many to ask for.
RONDO_INLINE result<std::size_t> transfer(std::string_view name, std::size_t bytes,
                                          std::invocable<std::size_t> auto call) noexcept {
  for (;;) {
    const fault injected = inject_fault(name);
    const std::size_t asked = (std::min)(injected.is_short ? bytes - bytes / 2 : bytes, largest_transfer);
    const std::ptrdiff_t count = injected.number != 0 ? -1 : call(asked);
    if (count >= 0) [[likely]]
      return static_cast<std::size_t>(count);
    error failure = injected.number != 0 ? error_number(injected.number) : last_error();
    if (failure != std::errc::interrupted) return failure;
  }
}

}  // namespace rondo::inline RONDO_ABI::os
