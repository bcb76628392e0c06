#pragma once

#include <concepts>

#include <rondo/base/config.hpp>

namespace rondo::inline RONDO_ABI {

/// What an element of an `intrusive_list` derives from. It must be unlinked before it is destroyed.
struct list_link {
  list_link* next = nullptr;
  list_link* previous = nullptr;

  list_link() = default;
  list_link(const list_link&) = delete;
  list_link& operator=(const list_link&) = delete;
  ~list_link() = default;

  [[nodiscard]] bool linked() const noexcept { return next != nullptr; }

  void link_before(list_link& successor) noexcept {
    list_link* const predecessor = successor.previous;
    // In this order the first and third are not merged into a vector store, which is slow to read back.
    next = &successor;
    predecessor->next = this;
    previous = predecessor;
    successor.previous = this;
  }

  /// The same, for the elements from this one to `last`, which are linked to each other already.
  RONDO_INLINE void link_run_before(list_link& last, list_link& successor) noexcept {
    list_link* const predecessor = successor.previous;
    predecessor->next = this;
    previous = predecessor;
    last.next = &successor;
    successor.previous = &last;
  }

  /// Leaves whatever list this is in, if any.
  void unlink() noexcept {
    if (!linked()) return;
    previous->next = next;
    next->previous = previous;
    next = nullptr;
  }
};

/// A circular list that owns nothing and never allocates. One thread at a time may use it.
/// Destroying it leaves its elements alone.
template <class T>
class intrusive_list {
 public:
  class iterator {
   public:
    explicit iterator(list_link* at) noexcept : at_(at) {}
    T& operator*() const noexcept { return static_cast<T&>(*at_); }
    iterator& operator++() noexcept { return *this = iterator{at_->next}; }
    iterator& operator--() noexcept { return *this = iterator{at_->previous}; }
    bool operator==(const iterator&) const = default;

   private:
    friend intrusive_list;
    list_link* at_;
  };

  intrusive_list() noexcept { reset(); }

  [[nodiscard]] bool empty() const noexcept { return ends_.next == &ends_; }
  [[nodiscard]] iterator begin() noexcept { return iterator{ends_.next}; }
  [[nodiscard]] iterator end() noexcept { return iterator{&ends_}; }
  [[nodiscard]] T& front() const noexcept { return static_cast<T&>(*ends_.next); }
  [[nodiscard]] T& back() const noexcept { return static_cast<T&>(*ends_.previous); }

  void insert(iterator before, T& element) noexcept { element.link_before(*before.at_); }
  void push_back(T& element) noexcept { element.link_before(ends_); }
  void push_front(T& element) noexcept { element.link_before(*ends_.next); }

  T& pop_front() noexcept {
    T& element = front();
    ends_.next = element.next;
    ends_.next->previous = &ends_;
    element.next = nullptr;
    return element;
  }

  T& pop_back() noexcept {
    T& element = back();
    ends_.previous = element.previous;
    ends_.previous->next = &ends_;
    element.next = nullptr;
    return element;
  }

  /// Moves all of `other` to the end of this list.
  void append(intrusive_list& other) noexcept {
    if (other.empty()) return;
    list_link* const first = other.ends_.next;
    list_link* const last = other.ends_.previous;
    other.reset();
    first->link_run_before(*last, ends_);
  }

  /// Empties the list from the front. `relink` must put each element into another list.
  RONDO_INLINE void hand_out(std::invocable<T&> auto relink) noexcept {
    for (list_link* at = ends_.next; at != &ends_;) {
      T& element = static_cast<T&>(*at);
      at = at->next;
      relink(element);
    }
    reset();
  }

  /// Moves the sorted `other` into this sorted list, after equal elements. It searches from the back.
  template <std::predicate<const T&, const T&> Less>
  void merge(intrusive_list& other, Less less) noexcept {
    for (list_link* successor = &ends_; !other.empty(); successor = successor->previous) {
      T& element = other.pop_back();
      while (successor->previous != &ends_ && less(element, static_cast<T&>(*successor->previous)))
        successor = successor->previous;
      element.link_before(*successor);
    }
  }

  /// A stable merge sort, linear on a list that is in order.
  template <std::predicate<const T&, const T&> Less>
  void sort(Less less) noexcept {
    intrusive_list sorted;
    move_sorted(sorted, 8 * sizeof(void*), less);
    append(sorted);
  }

 private:
  void reset() noexcept { ends_.next = ends_.previous = &ends_; }

  /// Moves the first 2^`rank` ascending runs to the empty `sorted`. Going depth first keeps most merges
  /// within the cache.
  RONDO_NOINLINE void move_sorted(intrusive_list& sorted, unsigned rank, auto less) noexcept {
    while (!empty() && (sorted.empty() || !less(front(), sorted.back()))) sorted.push_back(pop_front());
    for (unsigned lower = 0; lower != rank && !empty(); ++lower) {
      intrusive_list later;
      move_sorted(later, lower, less);
      sorted.merge(later, less);
    }
  }

  list_link ends_;
};

}  // namespace rondo::inline RONDO_ABI
