#pragma once

#include <cstddef>
#include <cstdint>

#include <rondo/async/combined_input.hpp>

namespace rondo::inline RONDO_ABI::detail {

/// Cancels a promise, and with it those that only it waits for, the innermost first: an inner coroutine
/// may refer to the locals of an outer one. A producer that is running, or that waits for running work,
/// is only marked, and ends when that has returned.
class promise_state::cancellation {
 public:
  /// `scope` is the one that is being destroyed, if that is the cause.
  static void run(promise_state& root, const void* scope) noexcept {
    if (!root.pending() || (root.on_a_list_ && root.doomed_)) return;
    cancellation work{scope};
    move_to(work.stack_, root);
    root.doomed_ = false;
    work.finish();
  }

  /// For one that was only marked, as its producer was running.
  RONDO_NOINLINE static void run_again(promise_state& marked) noexcept { run(marked, marked.owner()); }

  /// Withdraws `reaction`, and cancels its source if nothing else wants that.
  static void lose_interest(waiter& reaction) noexcept {
    cancellation work{nullptr};
    work.spread_along(reaction);
    reaction.withdraw();
    work.finish();
  }

 private:
  using state_list = intrusive_list<dependent>;

  explicit cancellation(const void* scope) noexcept : scope_(scope) {}

  void finish() noexcept {
    for (;;) {
      while (stack_.empty() && !let_go_.empty()) reconsider(as_state(let_go_.front()));
      if (stack_.empty()) return;
      promise_state& top = as_state(stack_.back());
      if (top.pending() && !top.doomed_)
        descend(top);
      else
        end(top);
    }
  }

  void descend(promise_state& outer) noexcept {
    outer.doomed_ = true;
    if (outer.running()) return;
    for (std::size_t index = 0; const waiter* reaction = outer.wait_at(index); ++index)
      spread_along(*reaction);
  }

  void spread_along(const waiter& reaction) noexcept {
    if (may_spread_along(reaction) && has_only_doomed_links(*reaction.source))
      move_to(stack_, *reaction.source);
  }

  void end(promise_state& state) noexcept {
    if (state.pending()) {
      const bool can_end =
          !state.running() && state.interrupt() && state.pending() && let_go_of_sources(state);
      if (state.pending() && can_end)
        state.give_up();
      else
        state.outlasts_ = true;
    }
    put_back(state);
  }

  /// False if `state` must go on waiting for some.
  bool let_go_of_sources(promise_state& state) noexcept {
    std::size_t kept = 0;
    for (std::size_t index = 0; waiter* reaction = state.wait_at(index); ++index) {
      if (reaction->source != nullptr && reaction->source->pending() && reaction->source->outlasts_)
        ++kept;
      else
        let_go(*reaction);
    }
    state.linger(kept);
    return kept == 0;
  }

  void let_go(waiter& reaction) noexcept {
    if (may_spread_along(reaction))
      move_to(has_only_doomed_links(*reaction.source) ? stack_ : let_go_, *reaction.source);
    reaction.withdraw();
  }

  // Its last links may have been in what the frames owned, which has now been destroyed.
  void reconsider(promise_state& state) noexcept {
    if (!state.pending() || state.holders_ != nullptr || waits_for(state) != 0) return put_back(state);
    move_to(stack_, state);
  }

  /// True if `reaction` is the only wait for a promise that no other scope owns.
  [[nodiscard]] bool may_spread_along(const waiter& reaction) noexcept {
    promise_state* const inner = reaction.source;
    if (inner == nullptr || !inner->pending() || inner->doomed_ || inner->on_a_list_ ||
        waits_for(*inner) != 1)
      return false;
    const void* const owner = inner->owner();
    return scope_ == nullptr || owner == nullptr || owner == scope_ || is_in_a_doomed_frame(owner);
  }

  // Not the length of its ring: a promise that was resolved with this one joins that a turn later.
  static std::uint32_t waits_for(promise_state& pending) noexcept {
    if constexpr (lets_go_in_slices) withdraw_leftovers(pending);
    return pending.references_ - 1 - (pending.kept_ ? 1 : 0) - (pending.on_a_list_ ? 1 : 0) -
           pending.onlookers_;
  }

  /// A combinator that has ended shields no input. The search stops where two real waits must have been seen.
  static void withdraw_leftovers(promise_state& pending) noexcept {
    const unsigned enough = 2U + (pending.kept_ ? 1U : 0U) + pending.onlookers_;
    const auto is_left_over = [&ended = pending.core().with_promises().leftovers](const operation& reaction) {
      for (const dependent& each : ended)
        if (static_cast<const leftover_inputs&>(each).holds(reaction)) return true;
      return false;
    };
    while (operation* const leftover = pending.open_.waiters.find(enough, is_left_over))
      static_cast<waiter*>(leftover)->withdraw();
  }

  [[nodiscard]] bool has_only_doomed_links(const promise_state& inner) noexcept {
    const state_link* link = inner.holders_;
    while (link != nullptr && is_in_a_doomed_frame(link)) link = link->next;
    return link == nullptr;
  }

  [[nodiscard]] bool is_in_a_doomed_frame(const void* address) noexcept {
    auto at = stack_.end();
    for (int looked = 0; looked < frames_searched && at != stack_.begin(); ++looked) {
      const promise_state& outer = as_state(*--at);
      if (outer.doomed_ && outer.frame_contains(address)) return true;
    }
    return false;
  }

  // A link that this search misses only changes the order: its promise is cancelled after the frame is gone.
  static constexpr int frames_searched = 16;

  static promise_state& as_state(dependent& node) noexcept { return static_cast<promise_state&>(node); }

  static void move_to(state_list& list, promise_state& state) noexcept {
    if (!state.on_a_list_) state.retain();
    state.on_a_list_ = true;
    state.unlink();
    list.push_back(state);
  }

  static void put_back(promise_state& state) noexcept {
    state.on_a_list_ = false;
    state.refile();
    state.release();
  }

  const void* scope_;
  state_list stack_;
  state_list let_go_;
};

using cancellation = promise_state::cancellation;

}  // namespace rondo::inline RONDO_ABI::detail
