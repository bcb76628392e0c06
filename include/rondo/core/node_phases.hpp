#pragma once

#include <cstddef>
#include <type_traits>

#include <rondo/core/phase.hpp>
#include <rondo/core/queue_phase.hpp>
#include <rondo/core/timer_phase.hpp>

// Node's seven phases. Only the loop's thread may use them. The loop cancels their callbacks before it
// destroys them.
namespace rondo::inline RONDO_ABI::phase {

/// Timeouts, intervals and deadlines. A small fixed loop gets a sorted list, any other a wheel.
struct timers final {
  static constexpr std::size_t most_in_a_list = 64;

  template <class Queues>
  static constexpr bool is_small = requires { requires Queues::slots <= most_in_a_list; };

  template <class Policy>
  using for_policy =
      loop_timers<typename Policy::clock,
                  std::conditional_t<is_small<typename Policy::queues>, timer_list, timer_wheel>>;
};

/// Results that were known at once.
struct pending : queue_phase {
  using role = pending;
};

/// Callbacks that run every lap, and keep the loop from sleeping.
struct idle : repeating_phase {
  using role = idle;
  [[nodiscard]] bool has_work(auto& /*loop*/) const noexcept { return !empty(); }
};

/// Callbacks that run every lap, just before the loop may sleep.
struct prepare : repeating_phase {
  using role = prepare;
};

/// Sleeps if there is nothing else to do, then runs what has arrived: input and output, posts and pool work.
class poll {
 public:
  using role = poll;

  RONDO_INLINE bool begin(auto& loop) {
    loop.poll(arrived_);
    return !arrived_.empty();
  }
  [[nodiscard]] bool has_next(auto& /*loop*/) const noexcept { return !arrived_.empty(); }
  RONDO_INLINE void run_next(auto& loop) { loop.invoke(arrived_.pop_front()); }

  /// For the next of a batch, such as a datagram: it is a callback of its own, in this lap.
  /// Only a callback of this phase may call it.
  void append(operation& next) noexcept { arrived_.push_back(next); }

  [[nodiscard]] bool is_at_rest() const noexcept { return arrived_.empty(); }
  [[nodiscard]] bool has_work(auto& loop) const noexcept { return has_next(loop); }
  [[nodiscard]] bool keeps_alive(auto& loop) const noexcept { return has_next(loop); }

  void detach(auto& /*loop*/) noexcept { detail::destroy_all(arrived_); }

 private:
  operation_list arrived_;
};

/// Immediates.
struct check : queue_phase {
  using role = check;
};

/// The last word of whatever has closed.
struct close : queue_phase {
  using role = close;
};

}  // namespace rondo::inline RONDO_ABI::phase

namespace rondo::inline RONDO_ABI::detail {

/// Each of these has `is_at_rest`: true if it holds nothing, and so its `begin` can be left out.
using node_phases = phase_list<phase::timers, phase::pending, phase::idle, phase::prepare, phase::poll,
                               phase::check, phase::close>;

}  // namespace rondo::inline RONDO_ABI::detail
