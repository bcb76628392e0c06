#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <type_traits>

#include <rondo/base/chrono.hpp>
#include <rondo/base/fixed_arena.hpp>
#include <rondo/base/growing_arena.hpp>
#include <rondo/core/loop_core.hpp>
#include <rondo/core/slot_pool.hpp>

namespace rondo::inline RONDO_ABI::detail {

/// Memory that a growing loop has only once it is asked for, and then sweeps with its own.
class extra_memory {
 public:
  virtual void begin_sweep() noexcept = 0;
  /// False if it had nothing left to do.
  virtual bool sweep_some() noexcept = 0;
  virtual void dispose(arena& home) noexcept = 0;

 protected:
  ~extra_memory() = default;
};

/// A `loop_core` with the slots and the arena that `Storage` describes.
template <class Storage>
class loop_memory : public promise_core {
  using clock = std::chrono::steady_clock;

 public:
  using blocks = allocator_blocks<typename Storage::allocator_type>;
  static constexpr bool has_arena = true;

  explicit loop_memory(const typename Storage::allocator_type& allocator = {}) noexcept
      : slots_(free, blocks{allocator}), arena_(blocks{allocator}) {
    memory = &arena_;
    add_slots = [](loop_core& core) { static_cast<loop_memory&>(core).slots_.refill(); };
  }
  loop_memory(const loop_memory&) = delete;
  loop_memory& operator=(const loop_memory&) = delete;
  ~loop_memory() {
    if (extra_ != nullptr) extra_->dispose(arena_);
  }

  /// The one that a loop can have, made at first use. Null if there is no room.
  template <std::derived_from<extra_memory> Extra>
  [[nodiscard]] Extra* extra(auto& argument) {
    if (extra_ == nullptr)
      extra_ = make<Extra>(arena_blocks{&arena_}, argument, slots_.chunks().memory(), slots_.discard);
    return static_cast<Extra*>(extra_);
  }

  bool cancel_tasks() noexcept { return slots_.cancel_tasks(); }

  /// What a user's allocator does with its pages is its own affair.
  void discard_pages_with(page_discarder discard) noexcept {
    if constexpr (std::derived_from<Storage, growing>) slots_.discard = arena_.discard = discard;
  }

  /// Gives back all that is unused now.
  void trim() noexcept {
    slots_.sort_free_slots();
    for (int sweeps = sweeping() ? 3 : 2; sweeps != 0; --sweeps)
      for (begin_sweep(); sweeping();) sweep_some();
  }

  /// For a loop that is about to sleep for `span`: does a little towards giving back the memory of a burst.
  /// Returns how long the loop may sleep.
  RONDO_INLINE std::chrono::nanoseconds tidy(std::chrono::nanoseconds span) noexcept {
    const bool holds_much = slots_.chunks().bytes() + arena_.chunks().bytes() > worth_sweeping;
    return (holds_much || sweeping()) && span > time_for_a_slice ? tidy_some(span) : span;
  }

 private:
  static constexpr std::size_t worth_sweeping = std::size_t{1} << 20U;
  static constexpr std::chrono::microseconds time_for_a_slice{500};
  static constexpr std::chrono::seconds sweep_period{1};

  [[nodiscard]] bool sweeping() noexcept { return slots_.chunks().sweeping() || arena_.chunks().sweeping(); }

  void begin_sweep() noexcept {
    slots_.chunks().begin_sweep(slots_);
    arena_.chunks().begin_sweep(arena_);
    if (extra_ != nullptr) extra_->begin_sweep();
  }

  // The extra goes first, so `sweeping` need not ask it.
  void sweep_some() noexcept {
    if (extra_ != nullptr && extra_->sweep_some()) return;
    slots_.chunks().sweeping() ? slots_.chunks().sweep_some(slots_) : arena_.chunks().sweep_some(arena_);
  }

  RONDO_COLD std::chrono::nanoseconds tidy_some(std::chrono::nanoseconds span) noexcept {
    if (sweeping()) return sweep_some(), std::chrono::nanoseconds::zero();
    const auto has_leftovers = [](auto& owner) {
      return owner.has_free_blocks() || owner.chunks().has_unused();
    };
    if (!has_leftovers(slots_) && !has_leftovers(arena_)) return span;
    const clock::time_point now = clock::now();
    if (next_sweep_ == clock::time_point{}) next_sweep_ = now + sweep_period;
    if (now < next_sweep_) return next_sweep_ - now < span ? next_sweep_ - now : span;
    next_sweep_ = {};
    begin_sweep();
    return std::chrono::nanoseconds::zero();
  }

  slot_pool<slot<Storage::callback_bytes>, blocks> slots_;
  growing_arena<blocks> arena_;
  extra_memory* extra_ = nullptr;
  clock::time_point next_sweep_;
};

template <class Storage>
  requires Storage::bounded
class loop_memory<Storage> : public std::conditional_t<Storage::arena_bytes != 0, promise_core, loop_core> {
 public:
  static constexpr bool has_arena = Storage::arena_bytes != 0;

  loop_memory() noexcept {
    if constexpr (has_arena) this->memory = &arena_;
    free_new_slots(*this, slots_.data(), slots_.size());
  }

  bool cancel_tasks() noexcept { return cancel_slots(slots_.data(), slots_.size()); }

 private:
  [[no_unique_address]] only_if<has_arena, fixed_arena<Storage::arena_bytes>> arena_;
  std::array<slot<Storage::callback_bytes>, Storage::slots> slots_;
};

}  // namespace rondo::inline RONDO_ABI::detail
