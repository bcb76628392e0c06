#pragma once

#include <rondo/async/promise_state.hpp>

namespace rondo::inline RONDO_ABI::detail {

/// Whether a combinator that ends early lets go of its inputs over several turns. A board has too few.
inline constexpr bool lets_go_in_slices = RONDO_HOSTED;

/// What an input knows of its combinator, whatever the type of that.
struct combination {
  static void after_the_end(operation& input, action /*what*/) { static_cast<waiter&>(input).withdraw(); }

  operation::actor on_input;  // takes the turn of each input
};

/// A combinator's wait for one promise.
struct combined_input : waiter {
  explicit combined_input(combination& of) noexcept : waiter(&relay), whole(&of) {}

  /// True if `reaction` is the input of a combinator that has ended, and has not let go of it yet.
  static bool is_left_over(const operation& reaction) noexcept {
    return reaction.act == &relay &&
           static_cast<const combined_input&>(reaction).whole->on_input == &combination::after_the_end;
  }

  combination* whole;

 private:
  static void relay(operation& self, action what) {
    static_cast<combined_input&>(self).whole->on_input(self, what);
  }
};

}  // namespace rondo::inline RONDO_ABI::detail
