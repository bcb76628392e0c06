#pragma once

#include <cstddef>

#include <rondo/async/value_state.hpp>

namespace rondo::inline RONDO_ABI::detail {

/// A state that can be resolved with another promise, in as many turns as ECMAScript takes: one to start
/// following it, and one to hear of its outcome.
template <class T>
class following_state : public value_state<T>, protected waiter {
 public:
  /// The producer must have finished. Its reference is released when this has settled.
  void follow(promise_state* leader) noexcept {
    if (leader == nullptr || leader == this) {
      this->reject(leader == nullptr ? errc::empty_promise : errc::self_resolution);
      return this->release();
    }
    leader->retain();
    source = leader;
    act = [](operation& base, action what) {
      if (following_state* self = wake<following_state>(base, what)) {
        self->act = &hear_outcome;
        self->source->await_retained(*self);
      }
    };
    take_a_turn();
  }

 protected:
  using value_state<T>::value_state;
  ~following_state() = default;

  void take_a_turn() noexcept { this->core().defer(this->core().microtasks, *static_cast<waiter*>(this)); }

  /// The state whose waiter `base` is, or null if that has been ended here instead.
  template <class Self>
  RONDO_INLINE static Self* wake(operation& base, action what) noexcept {
    auto& self = static_cast<following_state&>(static_cast<waiter&>(base));
    if (what == action::run && !self.doomed_) [[likely]]
      return static_cast<Self*>(&self);
    self.give_up();
    return nullptr;
  }

  static void hear_outcome(operation& base, action what) {
    if (following_state* self = wake<following_state>(base, what)) {
      self->settle_as(*self->source);
      self->release_source();
      self->release();
    }
  }

  void stop_producer() noexcept override { withdraw(); }
  waiter* wait_at(std::size_t index) noexcept override { return index == 0 ? this : nullptr; }
};

}  // namespace rondo::inline RONDO_ABI::detail
