#pragma once

#include <concepts>
#include <utility>

#include <rondo/base/operation.hpp>

namespace rondo::inline RONDO_ABI::detail {

/// News from another thread. `deliver` is called on the loop's thread, to queue what should run.
struct arrival {
  void (*deliver)(arrival&, operation_list& ready) noexcept = nullptr;
  arrival* older = nullptr;
};

/// Arrivals that have been taken from the doorbell.
struct arrivals {
  /// Delivers them, oldest first, for as long as `goes_on`.
  RONDO_TINY void deliver_while(operation_list& ready, std::predicate auto goes_on) noexcept {
    while (newest != nullptr) {
      if (!goes_on()) return;
      oldest = std::exchange(newest, std::exchange(newest->older, oldest));
    }
    while (oldest != nullptr && goes_on()) {
      arrival& news = *std::exchange(oldest, oldest->older);
      news.deliver(news, ready);
    }
  }
  RONDO_TINY void deliver_all(operation_list& ready) noexcept {
    deliver_while(ready, [] { return true; });
  }

  [[nodiscard]] bool empty() const noexcept { return newest == nullptr && oldest == nullptr; }

  arrival* newest = nullptr;
  arrival* oldest = nullptr;  // of those that have been turned round
};

/// Can deliver a crowd of arrivals a slice at a time, so that a budget can pause in between. Until it is
/// through it stays ahead of all that is ready, so callbacks run just as if it had delivered them at once.
class arrival_queue : operation {
 public:
  /// Only notifiers come in crowds, so only a program that has them compiles this.
  void begin_slicing() noexcept {
    act = [](operation& self, action what) {
      if (what == action::run) static_cast<arrival_queue&>(self).deliver_slice();
    };
  }
  void end_slicing() noexcept { unlink(), act = nullptr; }

  /// While it is not through with the last crowd, the next waits at the `bell`.
  void answer(auto& bell, operation_list& ready) noexcept {
    if (left_.empty()) left_.newest = bell.take();
    ready_ = &ready;
    act != nullptr ? run() : left_.deliver_all(ready);
  }

 private:
  void deliver_slice() noexcept {
    constexpr int slice = 1024;
    left_.deliver_while(*ready_, [steps = slice]() mutable { return steps-- != 0; });
    if (!left_.empty() && !linked()) ready_->push_front(*this);
  }

  arrivals left_;
  operation_list* ready_ = nullptr;
};

}  // namespace rondo::inline RONDO_ABI::detail
