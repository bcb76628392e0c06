#pragma once

#include <atomic>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>

#include <rondo/base/chrono.hpp>
#include <rondo/core/node_phases.hpp>
#include <rondo/core/policy.hpp>
#include <rondo/core/post_ring.hpp>

namespace rondo::inline RONDO_ABI {

/// The hardware under a bare loop, as static members.
///   tick               a std::chrono::duration: the length of one tick
///   now()              an unsigned count of ticks, which may wrap
///   sleep(n)           waits for at most n ticks, and not at all if wake() was called since the last sleep
///   wake()             called from interrupts
///   critical_section   masks interrupts while it lives; it may nest
///   fatal(message)     is told of errors that nobody handles
template <class B>
concept board =
    any_duration<typename B::tick> && std::default_initializable<typename B::critical_section> && requires {
      { B::now() } -> std::unsigned_integral;
      B::sleep(B::now());
      B::wake();
      B::fatal("");
    };

/// A board's wrapping tick, widened to 64 bits. Only the loop's thread may use it.
template <board Board>
class board_clock {
 public:
  using duration = std::chrono::duration<std::int64_t, typename Board::tick::period>;
  using rep = typename duration::rep;
  using period = typename duration::period;
  using time_point = std::chrono::time_point<board_clock, duration>;
  static constexpr bool is_steady = true;

  [[nodiscard]] time_point now() noexcept {
    using count = decltype(Board::now());
    elapsed_ += static_cast<count>(Board::now() - static_cast<count>(elapsed_));
    return time_point{duration{static_cast<rep>(elapsed_)}};
  }

 private:
  std::uint64_t elapsed_ = 0;
};

namespace detail {

/// The part of `std::atomic` that the loop uses, made of critical sections: a Cortex-M0 has nothing else.
template <class T, class CriticalSection>
class masked {
 public:
  explicit masked(T initial) noexcept : value_(initial) {}

  [[nodiscard]] T load(std::memory_order order) const noexcept { return value_.load(order); }
  void store(T wanted, std::memory_order order) noexcept { value_.store(wanted, order); }

  T exchange(T wanted, std::memory_order /*order*/) noexcept {
    return update([=](T) { return wanted; });
  }
  T fetch_add(T more, std::memory_order /*order*/) noexcept {
    return update([=](T old) { return old + more; });
  }
  T fetch_sub(T less, std::memory_order /*order*/) noexcept {
    return update([=](T old) { return old - less; });
  }
  T fetch_and(T mask, std::memory_order /*order*/) noexcept {
    return update([=](T old) { return old & mask; });
  }
  T fetch_or(T mask, std::memory_order /*order*/) noexcept {
    return update([=](T old) { return old | mask; });
  }

  bool compare_exchange_strong(T& expected, T wanted, std::memory_order /*success*/,
                               std::memory_order /*failure*/) noexcept {
    const T found = update([=](T old) { return old == expected ? wanted : old; });
    return std::exchange(expected, found) == found;
  }
  bool compare_exchange_weak(T& expected, T wanted, std::memory_order success,
                             std::memory_order failure) noexcept {
    return compare_exchange_strong(expected, wanted, success, failure);
  }

 private:
  T update(std::invocable<T> auto change) noexcept {
    [[maybe_unused]] const CriticalSection section;
    const T old = value_.load(std::memory_order_acquire);
    value_.store(change(old), std::memory_order_release);
    return old;
  }

  std::atomic<T> value_;
};

}  // namespace detail

/// The platform of a loop with no operating system. At least `Posts` posts can wait at once.
template <board Board, std::size_t Posts = 4>
struct bare_metal {
  static constexpr std::size_t cache_line = 0;

  template <class T>
  using atomic = detail::masked<T, typename Board::critical_section>;

  template <class Queues>
  struct mailbox : detail::post_ring<bare_metal, Posts, Queues::callback_bytes> {
    using detail::post_ring<bare_metal, Posts, Queues::callback_bytes>::post_ring;
    [[nodiscard]] static constexpr bool keeps_alive() noexcept { return false; }
    static void refuse_posts() noexcept {}
    static void turn_away() noexcept {}
  };

  struct sleeper {
    using duration = typename board_clock<Board>::duration;

    static void wait(duration timeout, operation_list& /*finished*/) noexcept {
      // The clock must be read before the tick has gone round.
      using count = decltype(Board::now());
      constexpr auto longest = static_cast<std::int64_t>((std::numeric_limits<count>::max)() / 4);
      Board::sleep(static_cast<count>(timeout.count() < longest ? timeout.count() : longest));
    }
    static void wake() noexcept { Board::wake(); }
  };

  struct spinner {};

  struct thread_guard {
    static void bind(detail::task_slots& /*loop*/) noexcept {}
    static void release(detail::task_slots& /*loop*/) noexcept {}
  };

  static void start() noexcept {
    detail::send_fatal_errors_to([](const char* message) { Board::fatal(message); });
  }
  static void nap() noexcept { Board::sleep(1); }
  static void report(const error& what) { Board::fatal(what.summary()); }
};

/// A loop for firmware: `N` slots, no heap and no threads. Promises, coroutines, notifiers and a scope's
/// timers need an `Arena` of some bytes.
template <std::size_t N, board Board, std::size_t Arena = 0>
struct bare_policy {
  using phases = phase_list<phase::timers, phase::poll, phase::check>;
  using queues = fixed<N, 32, Arena>;
  using poller = no_poller;
  using pool = no_pool;
  using clock = board_clock<Board>;
  using lifetime = while_referenced;
  using observer = no_observer;
  using platform = bare_metal<Board>;
};

}  // namespace rondo::inline RONDO_ABI
