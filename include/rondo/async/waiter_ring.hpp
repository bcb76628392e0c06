#pragma once

#include <concepts>
#include <utility>

#include <rondo/base/operation.hpp>

namespace rondo::inline RONDO_ABI::detail {

/// What waits for one promise, in order. Unlike an `operation_list` it takes one word, so an element that
/// leaves must say so with `remove`.
class waiter_ring {
 public:
  [[nodiscard]] bool empty() const noexcept { return first_ == nullptr; }
  [[nodiscard]] operation& front() const noexcept { return static_cast<operation&>(*first_); }

  RONDO_INLINE void push_back(operation& element) noexcept {
    if (empty()) [[likely]]
      first_ = element.next = element.previous = &element;
    else
      element.link_before(*first_);
  }

  void push_front(operation& element) noexcept {
    push_back(element);
    first_ = &element;
  }

  /// `element` may be in another list instead, or in none.
  void remove(operation& element) noexcept {
    if (first_ == &element) first_ = element.next != first_ ? element.next : nullptr;
    element.unlink();
  }

  /// The first match among the first `most` elements, or null.
  [[nodiscard]] operation* find(unsigned most, std::predicate<operation&> auto matches) const noexcept {
    for (list_link* at = first_; at != nullptr && most != 0; --most) {
      if (matches(static_cast<operation&>(*at))) return static_cast<operation*>(at);
      at = at->next != first_ ? at->next : nullptr;
    }
    return nullptr;
  }

  /// Moves all, and there must be some, to the end of `list`.
  RONDO_INLINE void move_to(operation_list& list) noexcept {
    list_link* const first = std::exchange(first_, nullptr);
    first->link_run_before(*first->previous, *list.end());
  }

  /// Newest first.
  void destroy_all() noexcept {
    while (!empty()) {
      auto& last = static_cast<operation&>(*first_->previous);
      remove(last);
      last.destroy();
    }
  }

 private:
  list_link* first_ = nullptr;
};

}  // namespace rondo::inline RONDO_ABI::detail
