#pragma once

#include <cstddef>
#include <initializer_list>
#include <iterator>
#include <type_traits>
#include <utility>

#include <rondo/async/combinator_state.hpp>
#include <rondo/async/promise.hpp>

namespace rondo::inline RONDO_ABI {
namespace detail {

template <class Range>
using promise_in = std::remove_cvref_t<decltype(*std::ranges::begin(std::declval<Range&>()))>;

template <class Range>
concept promise_range = any_promise<promise_in<Range>> &&
                        std::forward_iterator<decltype(std::ranges::begin(std::declval<Range&>()))>;

/// Callable as `(loop, range)`, `(loop, promises...)` or `(promises...)`. It has no state.
template <rule Rule>
struct combinator {
  template <loop_like Loop, promise_range Range>
  auto operator()(Loop&& loop, Range&& promises) const {
    return combine_range(loop.core(), std::forward<Range>(promises));
  }

  template <loop_like Loop, class T>
  auto operator()(Loop&& loop, std::initializer_list<promise<T>> promises) const {
    return combine_range(loop.core(), promises);
  }

  template <loop_like Loop, class First, class... Rest>
  auto operator()(Loop&& loop, promise<First> first, promise<Rest>... rest) const {
    return combine_pack(loop.core(), first, rest...);
  }

  template <class First, class... Rest>
  auto operator()(promise<First> first, promise<Rest>... rest) const {
    if (!first.valid()) error{errc::empty_promise}.raise();
    return combine_pack(promise_access::state_of(first)->core(), first, rest...);
  }

 private:
  // Both empty what they were given, which would otherwise live in an awaiting coroutine and count as a user.
  template <class Range>
  static auto combine_range(loop_core& core, Range&& promises) {
    const on_exit empty_it{[&] {
      if constexpr (!std::is_reference_v<Range> && requires { promises.clear(); }) promises.clear();
    }};
    const auto count = static_cast<std::size_t>(std::ranges::distance(promises));
    return combine<range_shape<Rule, typename promise_in<Range>::promised_type>>(core, count, [&](auto add) {
      for (const auto& each : promises) add(promise_access::state_of(each));
    });
  }

  template <class... Ts>
  static auto combine_pack(loop_core& core, promise<Ts>&... promises) {
    const on_exit empty_them{[&] { (promises.reset(), ...); }};
    return combine<pack_shape<Rule, Ts...>>(
        core, sizeof...(Ts), [&](auto add) { (add(promise_access::state_of(promises)), ...); });
  }

  template <class Shape>
  static promise<typename Shape::outcome> combine(loop_core& core, std::size_t count, auto each_input) {
    auto* const made = make_state<combinator_state<Rule, Shape>>(core);
    auto named = promise_access::name<typename Shape::outcome>(core, made);
    if (made != nullptr) made->start(count, each_input);
    return named;
  }
};

}  // namespace detail

/// The values in order, as a vector or a tuple; or the first rejection.
inline constexpr detail::combinator<detail::rule::all> all;

/// A `result` for each, as a vector or a tuple.
inline constexpr detail::combinator<detail::rule::all_settled> all_settled;

/// The first to settle, as a variant if the types differ. The others go on.
inline constexpr detail::combinator<detail::rule::race> race;

/// The first to be fulfilled, as a variant if the types differ. If none is, the error of the first in order.
inline constexpr detail::combinator<detail::rule::any> any;

}  // namespace rondo::inline RONDO_ABI
