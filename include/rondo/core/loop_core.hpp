#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include <rondo/base/error.hpp>
#include <rondo/core/loop_events.hpp>
#include <rondo/core/task.hpp>

namespace rondo::inline RONDO_ABI::detail {

/// The queues that drain after every callback, in this order.
enum class stage : unsigned char { next_ticks, microtasks, rejections };

/// What a loop knows of a promise.
struct dependent : list_link {};

struct io_root;
struct loop_core;
struct promise_core;

/// A table and not virtual functions, which compilers would guess at, and compile into every program.
struct promise_hooks {
  /// For one in `reporting_now`, after ticks and microtasks have drained.
  void (*attend)(dependent&);
  /// When the loop is destroyed. True if there was a promise to end.
  bool (*tear_down_all)(loop_core&) noexcept;
};

/// The part of a loop that is the same under every policy, which is all that a promise needs of it.
struct loop_core : task_slots {
  RONDO_INLINE void defer(operation_list& queue, operation& later) noexcept {
    queue.push_back(later);
    note_deferred();
  }

  RONDO_INLINE void note_deferred() noexcept {
    if (has_deferred) return;
    has_deferred = true;
    tell_host();
  }

  /// Puts `function` into a slot, or into the arena if it is larger than `slot_bytes`. Null if there is no
  /// room.
  template <bool Referenced, bool MayGrow = true, callback F>
  RONDO_INLINE task* make_task(std::size_t slot_bytes, F&& function) {
    using stored = std::decay_t<F>;
    using box = boxed<stored, arena_blocks>;
    check_thread();
    if constexpr (fits_in<stored>(sizeof(box))) {  // as every slot holds a box
      return place<Referenced, MayGrow>(std::forward<F>(function));
    } else {
      if (fits_in<stored>(slot_bytes)) [[likely]]
        return place<Referenced, MayGrow>(std::forward<F>(function));
      if (memory == nullptr) return nullptr;
      box outside{arena_blocks{memory}, std::forward<F>(function)};
      return outside ? place<Referenced, MayGrow>(std::move(outside)) : nullptr;
    }
  }

  /// Notices if all that was deferred has been cancelled.
  void recount_deferred() noexcept;

  /// The loop must have an arena.
  [[nodiscard]] promise_core& with_promises() noexcept;

  void stop() noexcept {
    check_thread();
    stopping = true;
    end_short_laps();
    tell_host();
  }
  void stop(int code) noexcept {
    stop();
    exit_code = code;
  }

  /// An error that nobody took. With exceptions it is thrown, to the loop's own handler or out of `run()`.
  template <bool MayBeHeard = true>
  void fail(const error& what) {
#if RONDO_EXCEPTIONS
    what.raise();
#else
    const bool nested = std::exchange(reporting, true);
    const bool heard = MayBeHeard && !nested && events.emit(uncaught{what});
    reporting = nested;
    if (heard) return;
    report(what);
    stop(nested ? 7 : 1);  // Node's codes
#endif
  }

#if RONDO_EXCEPTIONS
  /// In a `catch` block: gives the exception to the loop's listeners, or throws it on if there are none.
  RONDO_COLD void offer_exception() {
    const bool was_stopping = std::exchange(stopping, false);  // if it goes up, that run has ended
    if (!events.emit(uncaught{})) throw;
    stopping = stopping || was_stopping;
  }
#endif

  operation_list next_ticks;
  operation_list microtasks;
  void (*add_slots)(loop_core&) = nullptr;  // null under fixed<N>
  loop_events events;
  void* loop = nullptr;  // set by those who need it
#if !RONDO_EXCEPTIONS
  void (*report)(const error&) = nullptr;
#endif
  int exit_code = 0;
  stage draining = stage::next_ticks;
  bool has_deferred = false;
  bool stopping = false;
  bool reporting = false;    // an error to its listeners
  bool unpaced = false;      // nothing looks in between the microtasks that are being drained
  bool has_run_out = false;  // of room for a promise, at some time
  bool starting_postponed = false;
  unsigned char nested_starts = 0;

 private:
  template <bool Referenced, bool MayGrow, class F>
  RONDO_INLINE task* place(F&& function) {
    if (refuses_memory()) return nullptr;
    if (free == nullptr) [[unlikely]] {
      if (!MayGrow || add_slots == nullptr) return nullptr;
      add_slots(*this);
    }
    return &task::occupy<Referenced>(*this, std::forward<F>(function));
  }
};

/// The core of a loop with an arena. No other can have a promise, so no other spends room on them.
struct promise_core : loop_core {
  intrusive_list<dependent> rejections;
  intrusive_list<dependent> reporting_now;  // the rejections of this round
  intrusive_list<dependent> promises;       // all the others, the newest last
  intrusive_list<dependent> leftovers;      // of combinators that have ended
  operation_list postponed_starts;          // of coroutines that were nested too deeply
  const promise_hooks* hooks = nullptr;     // set by the first promise
  io_root* io = nullptr;                    // set by the first stream, server or socket
  bool is_being_destroyed = false;
  bool has_told_exit = false;  // since the last run began
};

inline promise_core& loop_core::with_promises() noexcept { return static_cast<promise_core&>(*this); }

inline void loop_core::recount_deferred() noexcept {
  if (!next_ticks.empty() || !microtasks.empty()) return;
  if (memory != nullptr && !(with_promises().rejections.empty() && with_promises().reporting_now.empty()))
    return;
  has_deferred = false;
  draining = stage::next_ticks;
}

}  // namespace rondo::inline RONDO_ABI::detail
