#pragma once

#include <atomic>
#include <cstddef>
#include <string>

#include <rondo/base/chrono.hpp>
#include <rondo/core/policy.hpp>
#include <rondo/os/memory.hpp>
#include <rondo/os/thread.hpp>
#include <rondo/threads/letter_queue.hpp>
#include <rondo/threads/spinner.hpp>

namespace rondo::inline RONDO_ABI {

namespace detail {
template <class Queues>
class thread_mailbox;
}

/// The platform of a loop under an operating system, with threads.
struct hosted {
  static constexpr std::size_t cache_line = detail::hosted_cache_line;

  template <class T>
  using atomic = std::atomic<T>;

  template <class Queues>
  using mailbox = detail::thread_mailbox<Queues>;

  using spinner = detail::spinner;

  /// How a loop with `no_poller` sleeps.
  class sleeper {
   public:
    using duration = std::chrono::nanoseconds;
    void wait(duration timeout, operation_list& /*finished*/) noexcept { wakes_.wait_for(timeout); }
    void wake() noexcept { wakes_.post(); }

   private:
    os::semaphore wakes_;
  };

  /// Has a debug build catch calls from other threads while the loop runs.
  class thread_guard : detail::thread_check {
   public:
    void bind([[maybe_unused]] detail::task_slots& loop) noexcept {
#ifndef NDEBUG
      runner_ = os::this_thread();
      verify = [](const thread_check& self) {
        if (!os::is_this_thread(static_cast<const thread_guard&>(self).runner_))
          detail::fatal("a running loop was called from another thread: use post, a sender or a notifier");
      };
      loop.guard = this;
#endif
    }
    static void release(detail::task_slots& loop) noexcept { loop.guard = nullptr; }

   private:
    [[maybe_unused]] os::thread_id runner_{};
  };

  static void discard_pages(void* start, std::size_t bytes) noexcept { os::discard_pages(start, bytes); }
  static void start() noexcept {}
  static void nap() noexcept { os::nap(std::chrono::microseconds{20}); }
  static void report(const error& what) {
    detail::write_diagnostic(("uncaught error: " + what.message()).c_str());
  }
};

}  // namespace rondo::inline RONDO_ABI
