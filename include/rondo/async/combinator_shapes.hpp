#pragma once

#include <concepts>
#include <cstddef>
#include <memory>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include <rondo/async/combined_input.hpp>
#include <rondo/async/value_state.hpp>

// A shape puts the outcome of a combinator together:
//
//   expect(count)             Before any input.
//   take_early(index, input)  In the turn of an input that decides nothing. True if it is no longer needed.
//   take_rest(inputs, count)  For `all` and `all_settled`, after the last turn.
//   take_one(winner, index)   For `race` and `any`.
namespace rondo::inline RONDO_ABI::detail {

enum class rule : unsigned char { all, all_settled, race, any };

/// Any number of promises of one type, from which no vector is made.
template <rule Rule, class T>
struct range_shape {
  using outcome = T;

  static void expect(std::size_t /*count*/) noexcept {}
  /// `any` may need the error of its first input.
  static bool take_early(std::size_t index, promise_state& /*input*/) noexcept {
    return Rule != rule::any || index != 0;
  }
  static void take_rest(combined_input* /*inputs*/, std::size_t /*count*/) noexcept {}
  static T take_one(promise_state& winner, std::size_t /*index*/) {
    return static_cast<T>(value_state<T>::take(winner));
  }
};

/// The vector starts with blanks, so that each input can fill its place in its own turn.
template <rule Rule, class T>
  requires(Rule == rule::all_settled || (Rule == rule::all && !std::is_void_v<T>))
struct range_shape<Rule, T> {
  using outcome = std::vector<std::conditional_t<Rule == rule::all, T, result<T>>>;

  void expect(std::size_t count) {
    gathered_.reserve(count);
    if constexpr (Rule == rule::all_settled)
      while (gathered_.size() < count) gathered_.emplace_back(errc::never_settled);
    else if constexpr (has_blanks)
      gathered_.resize(count);
  }

  /// Someone else may still want a move-only value, if the whole fails.
  bool take_early(std::size_t index, promise_state& input) {
    if (!has_blanks || !(copyable_value<storable<T>> || input.has_one_user())) return false;
    take(index, input);
    return true;
  }

  result<outcome> take_rest(combined_input* inputs, std::size_t count) {
    for (std::size_t index = 0; index < count; ++index) {
      promise_state* const input = inputs[index].source;
      if (input == nullptr) continue;
      if (Rule == rule::all && !input->has_value()) return input->failure();
      take(index, *input);
    }
    return std::move(gathered_);
  }

 private:
  static constexpr bool has_blanks =
      Rule == rule::all_settled ||
      (std::is_nothrow_default_constructible_v<T> && std::is_nothrow_move_constructible_v<T>);

  void take([[maybe_unused]] std::size_t index, promise_state& input) {
    if constexpr (Rule == rule::all_settled)
      gathered_[index] = value_state<T>::take_result(input);
    else if constexpr (has_blanks)
      fill_blank(index, value_state<T>::take(input));
    else
      gathered_.push_back(value_state<T>::take(input));
  }

  // An assignment would drop what only a constructor passes on, such as an allocator.
  void fill_blank(std::size_t index, storable<T>&& value) noexcept {
    if constexpr (std::is_scalar_v<T>) {
      gathered_[index] = value;
    } else {
      T* const blank = gathered_.data() + index;
      std::destroy_at(blank);
      std::construct_at(blank, std::move(value));
    }
  }

  outcome gathered_;
};

/// A fixed number of promises, whose types may differ. It needs no heap.
template <rule Rule, class First, class... Rest>
class pack_shape {
  static constexpr bool uniform = (std::same_as<First, Rest> && ...);
  using every = std::tuple<storable<First>, storable<Rest>...>;
  using each = std::tuple<result<First>, result<Rest>...>;
  using one = std::conditional_t<uniform, First, std::variant<storable<First>, storable<Rest>...>>;

 public:
  using outcome =
      std::conditional_t<Rule == rule::all, every, std::conditional_t<Rule == rule::all_settled, each, one>>;

  static void expect(std::size_t /*count*/) noexcept {}
  static bool take_early(std::size_t /*index*/, promise_state& /*input*/) noexcept { return false; }

  static auto take_rest(combined_input* inputs, std::size_t /*count*/) {
    const auto next = [&]() -> promise_state& { return *inputs++->source; };
    each outcomes{value_state<First>::take_result(next()), value_state<Rest>::take_result(next())...};
    if constexpr (Rule == rule::all_settled)
      return outcomes;
    else
      return std::apply(
          [](auto&... taken) -> result<every> {
            if ((taken && ...)) return every{*std::move(taken)...};
            return errc::already_consumed;
          },
          outcomes);
  }

  template <std::size_t At = 0>
  static one take_one(promise_state& winner, [[maybe_unused]] std::size_t index) {
    if constexpr (uniform) {
      return static_cast<First>(value_state<First>::take(winner));
    } else {
      if constexpr (At < sizeof...(Rest))
        if (index != At) return take_one<At + 1>(winner, index);
      return one{std::in_place_index<At>,
                 value_state<std::tuple_element_t<At, std::tuple<First, Rest...>>>::take(winner)};
    }
  }
};

}  // namespace rondo::inline RONDO_ABI::detail
