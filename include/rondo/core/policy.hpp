#pragma once

#include <concepts>
#include <cstddef>
#include <type_traits>
#include <utility>

#include <rondo/base/chrono.hpp>
#include <rondo/core/clock.hpp>
#include <rondo/core/io_request.hpp>
#include <rondo/core/job.hpp>
#include <rondo/core/observer.hpp>
#include <rondo/core/phase.hpp>

namespace rondo::inline RONDO_ABI {

/// `run()` returns when nothing keeps the loop alive.
struct while_referenced {};
/// `run()` returns only on `stop()`, and nothing is counted.
struct until_stopped {};

template <class L>
concept lifetime_policy = std::same_as<L, while_referenced> || std::same_as<L, until_stopped>;

/// The platform of a policy that names none: threads and an operating system. `<rondo/rondo.hpp>` defines it.
struct hosted;

namespace detail {

inline constexpr std::chrono::nanoseconds default_spin = std::chrono::microseconds{40};

template <class T>
inline constexpr bool is_phase_list = false;
template <class... Phases>
inline constexpr bool is_phase_list<phase_list<Phases...>> = true;

template <class Policy>
concept complete_policy = requires {
  typename Policy::phases;
  typename Policy::queues;
  typename Policy::poller;
  typename Policy::pool;
  typename Policy::clock;
  typename Policy::lifetime;
  typename Policy::observer;
};

// Each member of a policy is looked up through one of these. A wrong one fails its assertion and is
// replaced by something harmless, so that the assertion is the only message.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names
#define RONDO_POLICY_MEMBER(name, test, fallback, message)                                        \
  template <class Policy>                                                                         \
  consteval auto name##_of() {                                                                    \
    constexpr bool right = requires { requires test<typename Policy::name>; };                    \
    static_assert(right || !complete_policy<Policy>, "rondo: the policy's `" #name "` " message); \
    if constexpr (right)                                                                          \
      return std::type_identity<typename Policy::name>{};                                         \
    else                                                                                          \
      return std::type_identity<fallback>{};                                                      \
  }

RONDO_POLICY_MEMBER(phases, is_phase_list, phase_list<>, "must be a phase_list<...>")
RONDO_POLICY_MEMBER(queues, storage_policy, growing, "must be growing, basic_growing<Allocator> or fixed<N>")
RONDO_POLICY_MEMBER(poller, poller_policy, no_poller,
                    "must be no_poller, or meet the concept io_poller or sleeper")
RONDO_POLICY_MEMBER(pool, pool_policy, no_pool, "must be no_pool or have submit(job&)")
RONDO_POLICY_MEMBER(clock, clock_policy, manual_clock,
                    "must have now(), returning a time_point of whole ticks")
RONDO_POLICY_MEMBER(lifetime, lifetime_policy, while_referenced, "must be while_referenced or until_stopped")
RONDO_POLICY_MEMBER(observer, observer_policy, no_observer, "must derive from no_observer")
#undef RONDO_POLICY_MEMBER
// NOLINTEND(bugprone-macro-parentheses)

template <class Policy>
consteval auto platform_of() {
  static_assert(complete_policy<Policy>,
                "rondo: the policy lacks a member: derive it from default_policy or bare_policy");
  if constexpr (requires { typename Policy::platform; })
    return std::type_identity<typename Policy::platform>{};
  else
    return std::type_identity<hosted>{};
}

/// A policy, checked, with its optional members filled in.
template <class Policy>
struct checked_policy {
  using phases = typename decltype(phases_of<Policy>())::type;
  using queues = typename decltype(queues_of<Policy>())::type;
  using poller = typename decltype(poller_of<Policy>())::type;
  using pool = typename decltype(pool_of<Policy>())::type;
  using clock = typename decltype(clock_of<Policy>())::type;
  using lifetime = typename decltype(lifetime_of<Policy>())::type;
  using observer = typename decltype(observer_of<Policy>())::type;
  using platform = typename decltype(platform_of<Policy>())::type;

  /// After this many ticks in a row the rest wait until the loop has polled. Zero is no cap.
  static constexpr std::size_t max_ticks = [] {
    if constexpr (requires { Policy::max_ticks; })
      return Policy::max_ticks;
    else
      return 0U;
  }();

  /// How long a thread may spin, after real work, before it sleeps.
  static constexpr std::chrono::nanoseconds spin = [] {
    if constexpr (requires { Policy::spin; })
      return Policy::spin;
    else
      return default_spin;
  }();

  /// Whether another event loop may wait for this one, with `prepare_wait`.
  static constexpr bool embedded = requires { requires Policy::embedded; };

  /// Where errors that nobody takes go, in a build without exceptions.
  static void report(const error& what) {
    if constexpr (requires { Policy::report(what); })
      Policy::report(what);
    else
      platform::report(what);
  }
};

template <class Part, class Option>
concept takes_option = std::is_class_v<Part> && std::constructible_from<Part, Option>;

/// A part of a loop, constructed from the first of the loop's options that it takes.
template <class Part>
struct part {
  part() = default;

  template <class First, class... Rest>
    requires takes_option<Part, First>
  explicit part(First&& first, Rest&&... /*rest*/) : value(std::forward<First>(first)) {}

  template <class First, class... Rest>
  explicit part(First&& /*first*/, Rest&&... rest) : part(std::forward<Rest>(rest)...) {}

  [[no_unique_address]] Part value;
};

}  // namespace detail
}  // namespace rondo::inline RONDO_ABI
