#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <utility>

#include <rondo/core/doorbell.hpp>
#include <rondo/core/notifier.hpp>

namespace rondo::inline RONDO_ABI::detail {

/// Carries the signals of one notifier at a time. A stale one may look at its atomic members at any moment.
template <class Platform>
class signal_cell : public notifier_cell {
 public:
  /// Readies a cell that is new, or whose page was discarded, for generations later than `after`.
  void restart(std::uintptr_t after) noexcept { state_.store(after, std::memory_order_relaxed); }
  [[nodiscard]] std::uintptr_t generation() const noexcept {
    return state_.load(std::memory_order_relaxed) & ~bits;
  }

  notifier serve(task& made, door<Platform>& entrance) noexcept {
    deliver = &queue_target;
    signal.store(&ring_once, std::memory_order_relaxed);
    entrance_.store(&entrance, std::memory_order_relaxed);
    target_ = &made;
    target_generation_ = made.generation();
    return {made, *this, renew() & ~bits};
  }

  [[nodiscard]] bool reusable() const noexcept {
    return target_->generation() != target_generation_ && !worn_out();
  }

  /// Shuts out its last notifier. True if no other thread will write to it again, nor the doorbell hold it.
  [[nodiscard]] bool retire() noexcept { return reusable() && (renew() & ringing) == 0 && !worn_out(); }

  signal_cell* next = nullptr;

 private:
  // The state is a generation above these two bits. No notifier has generation zero.
  static constexpr std::uintptr_t signalled = 1;
  static constexpr std::uintptr_t ringing = 2;
  static constexpr std::uintptr_t bits = signalled | ringing;

  [[nodiscard]] bool worn_out() const noexcept {
    return (generation() | bits) == (std::numeric_limits<std::uintptr_t>::max)();
  }

  /// Returns the new state.
  std::uintptr_t renew() noexcept {
    for (std::uintptr_t old = state_.load(std::memory_order_relaxed);;) {
      const std::uintptr_t renewed = ((old | bits) + 1) | (old & ringing);
      if (state_.compare_exchange_weak(old, renewed, std::memory_order_acq_rel, std::memory_order_relaxed))
        return renewed;
    }
  }

  static void ring_once(notifier_cell& base, std::uintptr_t generation) noexcept {
    auto& self = static_cast<signal_cell&>(base);
    door<Platform>* const entrance = self.entrance_.load(std::memory_order_relaxed);
    if (is_discarded(entrance)) return;
    entrance->visitors.pass([&] {
      std::uintptr_t old = self.state_.load(std::memory_order_relaxed);
      do
        if ((old & ~bits) != generation) return;
      while (!self.state_.compare_exchange_weak(old, old | bits, std::memory_order_acq_rel,
                                                std::memory_order_relaxed));
      if ((old & ringing) == 0) entrance->bell.ring(self);
    });
  }

  static void queue_target(arrival& base, operation_list& ready) noexcept {
    auto& self = static_cast<signal_cell&>(base);
    const bool wanted = (self.state_.fetch_and(~bits, std::memory_order_acq_rel) & signalled) != 0;
    if (wanted && self.target_->generation() == self.target_generation_ && !self.target_->linked())
      ready.push_back(*self.target_);
  }

  typename Platform::template atomic<std::uintptr_t> state_{0};
  std::atomic<door<Platform>*> entrance_{nullptr};
  task* target_ = nullptr;
  std::uint64_t target_generation_ = 0;
};

/// The cells that have served a notifier. Nothing tells it of a cancel: it finds that a task's slot has moved
/// on.
template <class Cell>
class cell_ring {
 public:
  [[nodiscard]] std::size_t size() const noexcept { return size_; }

  void add(Cell& added) noexcept {
    added.next = last_ != nullptr ? std::exchange(last_->next, &added) : &added;
    last_ = &added;
    ++size_;
  }

  [[nodiscard]] Cell* find_reusable(std::size_t looks) noexcept {
    for (; looks != 0 && last_ != nullptr; --looks) {
      last_ = last_->next;
      if (last_->reusable()) return last_;
    }
    return nullptr;
  }

  /// Looks at one cell, and takes it out if it can be retired.
  [[nodiscard]] Cell* retire_next() noexcept {
    if (last_ == nullptr) return nullptr;
    Cell* const seen = last_->next;
    if (!seen->retire()) return last_ = seen, nullptr;
    last_->next = seen->next;
    if (--size_ == 0) last_ = nullptr;
    return seen;
  }

 private:
  Cell* last_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace rondo::inline RONDO_ABI::detail
