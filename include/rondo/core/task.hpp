#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <type_traits>
#include <utility>

#include <rondo/base/arena.hpp>
#include <rondo/base/callback.hpp>
#include <rondo/base/duration.hpp>
#include <rondo/base/operation.hpp>

namespace rondo::inline RONDO_ABI {

class queue_phase;
class task;

namespace detail {
struct task_slots;
}

/// Counts the tasks of one phase that keep the loop alive. It must outlive them, as a phase does.
/// Only the loop's thread may use it.
class task_owner {
 public:
  [[nodiscard]] bool has_referenced() const noexcept { return referenced_ != 0; }

 private:
  friend task;
  friend detail::task_slots;

  detail::task_slots* slots_ = nullptr;
  std::size_t referenced_ = 0;
};

/// The `task_owner` of a phase that holds timers, which gives their handles a way back to it.
struct timer_owner : task_owner {
  using restarter = void (*)(timer_owner&, task&) noexcept;
  explicit timer_owner(restarter how) noexcept : restart(how) {}

  restarter restart;
};

namespace detail {

/// Ends the program if it is called on another thread than the one that runs the loop.
struct thread_check {
  void (*verify)(const thread_check&) = nullptr;
};

/// The free slots of a loop.
struct task_slots {
  task_slots() noexcept { unplaced.slots_ = this; }

  /// In a debug build, ends the program if the loop is running on another thread.
  void check_thread() const noexcept {
#if RONDO_HOSTED && !defined(NDEBUG)
    if (guard != nullptr) guard->verify(*guard);
#endif
  }

  /// Wakes the other event loop that waits for this one, if there is one.
  RONDO_INLINE void tell_host() noexcept {
    if (waiting_host != nullptr) [[unlikely]]
      std::exchange(waiting_host, nullptr)(*this);
  }

  /// For whatever may give another phase than check something to do, or may end the run.
  RONDO_TINY void end_short_laps() noexcept {
#if RONDO_HOSTED
    in_short_laps = false;
#endif
  }

  list_link* free = nullptr;  // chained by `previous`, so that a free slot is not linked()
  task_owner unplaced;        // of tasks that have joined no phase; its count means nothing
  arena* memory = nullptr;    // null under fixed<N, Bytes, 0>
  void (*waiting_host)(task_slots&) noexcept = nullptr;
#if RONDO_HOSTED
  const thread_check* guard = nullptr;  // set while the loop runs
  bool in_short_laps = false;
#endif
};

/// What a scope holds of a task: destroying it cancels the task.
struct task_tie : operation {
  task* target = nullptr;
  task_owner* owner = nullptr;
};

}  // namespace detail

/// A scheduled callback in one of the loop's slots, as a phase sees it. The callback follows it in memory.
/// The loop owns it, and only the loop's thread may use it. Cancelling unlinks it from whatever list it is
/// in. After running it frees itself, unless it repeats or has been linked into a list again.
class alignas(detail::slot_alignment) task : public operation {
  // One word, and the first: on a 32-bit processor it fills the gap before the 64-bit members.
  union {
    task_owner* owner_ = nullptr;
    detail::task_tie* tie_;
  };

 public:
  task() = default;
  /// An empty slot, whose tasks will all be of later generations than `after`.
  explicit task(std::uint64_t after) noexcept : stamp_((after | all_flags) + 1) {}

  /// Counts the task towards `owner`, and no longer towards any that it has joined before.
  /// With a `timer_owner`, its handle can refresh it.
  template <std::derived_from<task_owner> Owner>
  RONDO_INLINE void join(Owner& joined) noexcept {
    task_owner& counter = joined;
    task_owner** place = &owner_;
    if (has(joined_flag | tied_flag)) [[unlikely]] {
      if (has(tied_flag)) place = &tie_->owner;
      (*place)->referenced_ -= references();
      stamp_ &= ~timer_flag;
    }
    // On a large processor, freeing a slot would wait for this store. On a small one the test costs more.
    detail::task_slots* const home = (*place)->slots_;
    if (!RONDO_HOSTED || counter.slots_ != home) [[unlikely]]
      counter.slots_ = home;
    counter.referenced_ += references();
    *place = &counter;
    stamp_ |= joined_flag | (std::derived_from<Owner, timer_owner> ? timer_flag : 0);
  }
  [[nodiscard]] bool has_timer_owner() const noexcept { return has(timer_flag); }

  /// Keeps the task after each run, until it is cancelled.
  void repeat() noexcept { stamp_ |= repeats_flag; }
  [[nodiscard]] bool repeats() const noexcept { return has(repeats_flag); }

  RONDO_INLINE void cancel() noexcept {
    unlink();
    if ((stamp_ & (trivial_flag | running_flag | tied_flag)) == trivial_flag) [[likely]]
      free(retire<false>(0));
    else if (has(running_flag))
      retire(running_flag);
    else
      destroy();
  }

  [[nodiscard]] bool live() const noexcept { return has(live_flag); }
  [[nodiscard]] bool referenced() const noexcept { return has(referenced_flag); }
  void set_referenced(bool wanted) noexcept {
    if (!wanted) slots().end_short_laps();
    owner().referenced_ += static_cast<std::size_t>(wanted) - references();
    stamp_ = (stamp_ & ~referenced_flag) | static_cast<std::uint64_t>(wanted);
  }

  /// Differs for each task that the slot ever holds.
  [[nodiscard]] std::uint64_t generation() const noexcept { return stamp_ | all_flags; }

  [[nodiscard]] task_owner& owner() const noexcept { return has(tied_flag) ? *tie_->owner : *owner_; }
  [[nodiscard]] detail::task_slots& slots() const noexcept { return *owner().slots_; }

  /// Puts `function` into the first of `slots`' free slots. There must be one, and it must fit.
  template <bool Referenced, callback F>
  RONDO_INLINE static task& occupy(detail::task_slots& slots, F&& function) {
    using stored = std::decay_t<F>;
    task& self = static_cast<task&>(*slots.free);
    slots.free = self.previous;
    bool constructed = false;
    const detail::on_exit unless_constructed{[&]() RONDO_INLINE_LAMBDA {
      if (!constructed) self.free(slots);
    }};
    new (detail::bytes_after(self)) stored(std::forward<F>(function));
    constructed = true;
    self.act = &act_on<stored>;
    self.owner_ = &slots.unplaced;
    // The flags are clear already. Saying so lets the compiler drop the tests of them that follow.
    self.stamp_ = (self.stamp_ & ~all_flags) | live_flag | (Referenced ? referenced_flag : 0) |
                  (std::is_trivially_destructible_v<stored> ? trivial_flag : 0);
    return self;
  }

  /// Adds a slot that holds no task to the free ones.
  void free(detail::task_slots& slots) noexcept { previous = std::exchange(slots.free, this); }

  [[nodiscard]] bool tied() const noexcept { return has(tied_flag); }

  /// The record by which a scope holds this task. Null if there is no room for one.
  [[nodiscard]] operation* tie() {
    if (has(tied_flag)) return tie_;
    detail::arena* const memory = slots().memory;
    auto* const made =
        memory != nullptr ? detail::make<detail::task_tie>(detail::arena_blocks{memory}) : nullptr;
    if (made == nullptr) return nullptr;
    made->act = [](operation& tie, action) { static_cast<detail::task_tie&>(tie).target->cancel(); };
    made->target = this;
    made->owner = owner_;
    stamp_ |= tied_flag;
    return tie_ = made;
  }

  /// Two numbers for the phase that holds the task. For a timer: when it is due, and its delay.
  detail::ticks deadline = 0;
  detail::ticks period = 0;

 private:
  friend queue_phase;

  // The stamp is a generation above these flags. At a reuse every 4 ns it would wrap after 4 years.
  static constexpr std::uint64_t referenced_flag = 1;
  static constexpr std::uint64_t live_flag = 2;
  static constexpr std::uint64_t running_flag = 4;
  static constexpr std::uint64_t repeats_flag = 8;
  static constexpr std::uint64_t tied_flag = 16;
  static constexpr std::uint64_t trivial_flag = 32;
  static constexpr std::uint64_t joined_flag = 64;
  static constexpr std::uint64_t timer_flag = 128;
  static constexpr std::uint64_t all_flags =
      511;  // not 255: a byte store would stall the next load of the word

  static constexpr action only_call{2};  // the caller frees the task

  [[nodiscard]] bool has(std::uint64_t flag) const noexcept { return (stamp_ & flag) != 0; }
  [[nodiscard]] std::size_t references() const noexcept { return static_cast<std::size_t>(referenced()); }

  // In a program with one kind of callback, g++ would guess this at every `act`, and copy it there.
  template <class F>
  RONDO_NOINLINE static void act_on(operation& base, action what) {
    task& self = static_cast<task&>(base);
    // Callbacks with nothing to destroy share the code that frees them.
    using destroyed = std::conditional_t<std::is_trivially_destructible_v<F>, void, F>;
    if (what == action::destroy) [[unlikely]]
      return self.discard<destroyed>();
    const auto call = [&]() RONDO_INLINE_LAMBDA { (void)detail::object_at<F>(detail::bytes_after(self))(); };
    if constexpr (RONDO_HOSTED && std::is_void_v<destroyed>)
      if (what == only_call) return call();
    self.run_and_free<destroyed>(call);
  }

  /// As `run`, for a caller that has `slots()` at hand. A processor holds loads back until it knows where the
  /// earlier stores go, so finding the free list through the task can double the cost of a chain.
  RONDO_INLINE void run_from(detail::task_slots& home) {
    if (!RONDO_HOSTED || !has(trivial_flag)) return run();
    run_and_free<void>([this]() RONDO_INLINE_LAMBDA { act(*this, only_call); }, &home);
  }

  template <class F>
  RONDO_INLINE void run_and_free(std::invocable auto call, detail::task_slots* home = nullptr) {
    stamp_ |= running_flag;
    bool returned = false;
    const detail::on_exit afterwards{[&]() RONDO_INLINE_LAMBDA {
      if (!returned || linked() || has(repeats_flag | tied_flag)) [[unlikely]]
        finish_run();
      else
        dispose<F, false>(home);
    }};
    call();
    returned = true;
  }

  template <class F>
  RONDO_NOINLINE void discard() noexcept {
    dispose<F>();
  }

  RONDO_NOINLINE void finish_run() noexcept {
    stamp_ &= ~running_flag;
    if (!linked() && !repeats()) destroy();
  }

  template <class F, bool MayBeTied = true>
  RONDO_INLINE void dispose(detail::task_slots* known = nullptr) noexcept {
    detail::task_slots& home = retire<MayBeTied>(0);  // first, as the captures may hold the task's own handle
    if constexpr (!std::is_void_v<F>)
      std::destroy_at(std::addressof(detail::object_at<F>(detail::bytes_after(*this))));
    free(RONDO_HOSTED && known != nullptr ? *known : home);
  }

  /// Makes every handle stale, and leaves only `flags` set.
  template <bool MayBeTied = true>
  RONDO_INLINE detail::task_slots& retire(std::uint64_t flags) noexcept {
    if (MayBeTied && has(tied_flag)) [[unlikely]]
      untie();
    task_owner& counted = *owner_;
    const std::size_t held = references();
    stamp_ = generation() + 1 + flags;
    counted.referenced_ -= held;
    return *counted.slots_;
  }

  RONDO_NOINLINE void untie() noexcept {
    detail::task_tie* const record = tie_;
    record->unlink();
    owner_ = record->owner;
    detail::unmake(detail::arena_blocks{owner_->slots_->memory}, *record);
  }

  std::uint64_t stamp_ = 0;
};

}  // namespace rondo::inline RONDO_ABI
