#pragma once

#include <cstddef>

#include <rondo/core/task.hpp>

namespace rondo::inline RONDO_ABI {

/// A phase that runs callbacks first in, first out. One that is queued during the phase waits for the next
/// lap. Only the loop's thread may use it. The loop cancels what is left before it destroys it.
class queue_phase {
 public:
  RONDO_INLINE void push(task& queued) noexcept {
    queued.join(owner_);
    queued.deadline = static_cast<detail::ticks>(lap_);
    waiting_.push_back(queued);
  }

  RONDO_INLINE bool begin(auto& /*loop*/) noexcept {
    if (waiting_.empty()) [[likely]]
      return false;
    ++lap_;
    return true;
  }
  [[nodiscard]] RONDO_INLINE bool has_next(auto& /*loop*/) const noexcept {
    return !waiting_.empty() && static_cast<std::size_t>(waiting_.front().deadline) != lap_;
  }
  RONDO_INLINE void run_next(auto& loop) {
    task& next = waiting_.pop_front();
    loop.observer().invoking(next);
    next.run_from(loop.core());
  }

  [[nodiscard]] bool is_at_rest() const noexcept { return waiting_.empty(); }
  [[nodiscard]] bool keeps_alive(auto& /*loop*/) const noexcept { return owner_.has_referenced(); }

  template <class Loop>
  [[nodiscard]] bool has_work(Loop& /*loop*/) const noexcept {
    if constexpr (Loop::counts_references)
      return owner_.has_referenced();
    else
      return !waiting_.empty();
  }

 private:
  task_owner owner_;
  intrusive_list<task> waiting_;
  std::size_t lap_ = 0;  // if it wraps, a callback waits one more lap at worst
};

/// A phase that runs each of its callbacks once a lap, in the order of scheduling, until it is cancelled.
/// Only the loop's thread may use it. The loop cancels what is left before it destroys it.
class repeating_phase {
 public:
  void push(task& queued) noexcept {
    queued.join(owner_);
    queued.repeat();
    added_.push_back(queued);
    maybe_used_ = true;
  }

  RONDO_INLINE bool begin(auto& /*loop*/) noexcept {
    if (!maybe_used_) [[likely]]
      return false;
    return gather();
  }
  [[nodiscard]] bool has_next(auto& /*loop*/) const noexcept { return !this_lap_.empty(); }
  void run_next(auto& loop) {
    task& next = this_lap_.pop_front();
    served_.push_back(next);
    loop.invoke(next);
  }

  [[nodiscard]] bool is_at_rest() const noexcept { return !maybe_used_; }
  [[nodiscard]] bool keeps_alive(auto& /*loop*/) const noexcept { return owner_.has_referenced(); }

 protected:
  [[nodiscard]] bool empty() const noexcept {
    return !maybe_used_ || (this_lap_.empty() && served_.empty() && added_.empty());
  }

 private:
  RONDO_NOINLINE bool gather() noexcept {
    this_lap_.append(served_);
    this_lap_.append(added_);
    return maybe_used_ = !this_lap_.empty();
  }

  bool maybe_used_ = false;
  task_owner owner_;
  intrusive_list<task> this_lap_;
  intrusive_list<task> served_;
  intrusive_list<task> added_;
};

}  // namespace rondo::inline RONDO_ABI
