#pragma once

#include <array>
#include <bit>

#include <process.h>

#include <rondo/base/chrono.hpp>
#include <rondo/base/duration.hpp>
#include <rondo/os/windows/timer.hpp>

namespace rondo::inline RONDO_ABI::os {

struct thread_id {
  unsigned number = 0;
  int handle = -1;  // of one that was started here, until it is joined
};

inline thread_id this_thread() noexcept { return {.number = ::GetCurrentThreadId()}; }
inline bool is_this_thread(thread_id thread) noexcept { return thread.number == ::GetCurrentThreadId(); }

/// Starts `(object.*Main)()` on a thread. Unlike `std::thread`, it can fail in a build without exceptions.
template <auto Main, class Object>
result<thread_id> start_thread(Object& object) noexcept {
  thread_id started;
  const auto main = [](void* self) -> unsigned {
    (static_cast<Object*>(self)->*Main)();
    return 0;
  };
  const auto handle = ::_beginthreadex(nullptr, 0, main, &object, 0, &started.number);
  if (handle == 0) return std::errc::resource_unavailable_try_again;
  started.handle = static_cast<int>(handle);
  return started;
}

inline void join(thread_id thread) noexcept {
  ::WaitForSingleObject(as_handle(thread.handle), INFINITE);
  ::CloseHandle(as_handle(thread.handle));
}

/// How many processors this thread may run on.
inline unsigned usable_cores() noexcept {
  DWORD_PTR allowed = 0;
  DWORD_PTR all = 0;
  ::GetProcessAffinityMask(::GetCurrentProcess(), &allowed, &all);
  // A process that spans several groups of processors has no mask.
  return allowed != 0 ? static_cast<unsigned>(std::popcount(allowed))
                      : ::GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
}

inline void yield() noexcept { ::SwitchToThread(); }

/// False if the time ran out first. `max()` is for ever.
inline bool wait_for(HANDLE object, std::chrono::nanoseconds timeout) noexcept {
  if (timeout.count() <= 0 || timeout == (std::chrono::nanoseconds::max)())
    return ::WaitForSingleObject(object, timeout.count() <= 0 ? 0 : INFINITE) == WAIT_OBJECT_0;
  const result<descriptor> timer = open_timer();
  if (!timer) return ::WaitForSingleObject(object, 1) == WAIT_OBJECT_0;
  set_timer(*timer, timeout);
  const std::array both{object, as_handle(*timer)};
  return ::WaitForMultipleObjects(2, both.data(), FALSE, INFINITE) == WAIT_OBJECT_0;
}

inline void nap(std::chrono::nanoseconds span) noexcept {
  const result<descriptor> timer = open_timer();
  if (!timer) return yield();
  set_timer(*timer, span);
  ::WaitForSingleObject(as_handle(*timer), INFINITE);
}

/// Tells the processor that this is a spin.
inline void relax() noexcept { YieldProcessor(); }

/// Any thread may `post`. Nobody may be waiting when it is destroyed.
class semaphore {
 public:
  semaphore() noexcept : native_(as_native(::CreateSemaphoreW(nullptr, 0, MAXLONG, nullptr))) {
    if (native_.native() < 0) detail::fatal("the system has no memory left for a semaphore");
  }

  void post() noexcept { ::ReleaseSemaphore(as_handle(native_), 1, nullptr); }

  /// False if the time ran out, and sometimes before that. `max()` is for ever.
  bool wait_for(std::chrono::nanoseconds timeout) noexcept {
    return os::wait_for(as_handle(native_), timeout);
  }

 private:
  descriptor native_;
};

/// One pointer for each thread, null at first. It can be used while the thread's own objects are destroyed,
/// unlike a `thread_local` one, whose memory MinGW's GCC has freed by then.
template <class T>
class thread_pointer {
 public:
  static T* get() noexcept { return static_cast<T*>(::TlsGetValue(slot())); }
  static void set(T* to) noexcept {
    if (::TlsSetValue(slot(), to) == 0) detail::fatal("the process has no thread-local storage left");
  }

 private:
  static DWORD slot() noexcept {
    static const DWORD taken = ::TlsAlloc();
    return taken;
  }
};

}  // namespace rondo::inline RONDO_ABI::os
