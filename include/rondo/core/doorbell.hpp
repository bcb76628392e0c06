#pragma once

#include <array>
#include <atomic>
#include <concepts>
#include <cstddef>

#include <rondo/base/on_exit.hpp>
#include <rondo/core/arrivals.hpp>

namespace rondo::inline RONDO_ABI::detail {

/// Keeps the members on either side of it off each other's cache lines. Unlike `alignas`, it asks nothing
/// of where the loop is put. Each is a type of its own, so that empty ones take no room.
template <class Platform, class Owner, int Nth, std::size_t Bytes = Platform::cache_line>
struct cache_gap {
  cache_gap() noexcept {}  // NOLINT(modernize-use-equals-default): leaves the bytes untouched
  std::array<std::byte, Bytes> unused;
};
template <class Platform, class Owner, int Nth>
struct cache_gap<Platform, Owner, Nth, 0> {};

/// Lets threads in until it is closed. Closing waits for those inside, so what it guards can then be
/// destroyed.
template <class Platform>
class gate {
 public:
  /// Calls `visit` unless the gate is closed. True if it did.
  template <std::invocable F>
  bool pass(F visit) {
    const bool open = (state_.fetch_add(visitor, std::memory_order_acquire) & closed) == 0;
    const on_exit leave{[this] { state_.fetch_sub(visitor, std::memory_order_release); }};
    if (open) visit();
    return open;
  }

  void close() noexcept {
    state_.fetch_or(closed, std::memory_order_acq_rel);
    while (state_.load(std::memory_order_acquire) != closed) Platform::nap();
  }

 private:
  static constexpr unsigned closed = 1;
  static constexpr unsigned visitor = 2;

  typename Platform::template atomic<unsigned> state_{0};
};

/// The one word through which other threads, signal handlers and interrupts reach a loop: a stack of
/// arrivals, or a mark that the loop sleeps. Both change in one step, so no wake-up is lost, and only
/// the first to ring a sleeping loop pays for waking it.
template <class Platform>
class doorbell {
 public:
  template <class Sleeper>
  explicit doorbell(Sleeper& sleeper) noexcept
      : wake_([](void* asleep) noexcept { static_cast<Sleeper*>(asleep)->wake(); }), sleeper_(&sleeper) {}

  /// From anywhere, inside a gate that the loop closes. `news` must not be waiting here already.
  void ring(arrival& news) noexcept {
    void* top = top_.load(std::memory_order_relaxed);
    do news.older = top == this ? nullptr : static_cast<arrival*>(top);
    while (!top_.compare_exchange_weak(top, &news, std::memory_order_acq_rel, std::memory_order_relaxed));
    if (top == this) wake_(sleeper_);
  }

  [[nodiscard]] RONDO_INLINE bool rung() const noexcept {
    return top_.load(std::memory_order_relaxed) != nullptr;
  }

  /// As `rung`, but also right while the loop sleeps.
  [[nodiscard]] bool has_news() const noexcept {
    const void* const top = top_.load(std::memory_order_relaxed);
    return top != nullptr && top != this;
  }

  /// False if the bell has rung, so that the loop must not sleep.
  [[nodiscard]] bool fall_asleep() noexcept { return replace(nullptr, this); }
  void get_up() noexcept { replace(this, nullptr); }

  /// What has arrived, newest first.
  [[nodiscard]] arrival* take() noexcept {
    return static_cast<arrival*>(top_.exchange(nullptr, std::memory_order_acquire));
  }

 private:
  bool replace(void* expected, void* wanted) noexcept {
    return top_.compare_exchange_strong(expected, wanted, std::memory_order_acq_rel,
                                        std::memory_order_relaxed);
  }

  typename Platform::template atomic<void*> top_{nullptr};
  void (*wake_)(void*) noexcept;
  void* sleeper_;
};

/// A doorbell behind its gate.
template <class Platform>
struct door {
  template <class Sleeper>
  explicit door(Sleeper& sleeper) noexcept : bell(sleeper) {}

  [[no_unique_address]] cache_gap<Platform, door, 1> before_bell;
  doorbell<Platform> bell;
  [[no_unique_address]] cache_gap<Platform, door, 2> before_visitors;
  gate<Platform> visitors;
};

}  // namespace rondo::inline RONDO_ABI::detail
