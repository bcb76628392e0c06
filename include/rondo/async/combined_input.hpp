#pragma once

#include <cstdint>
#include <span>

#include <rondo/async/promise_state.hpp>

namespace rondo::inline RONDO_ABI::detail {

/// Whether a combinator that ends early lets go of its inputs over several turns. A board has too few.
inline constexpr bool lets_go_in_slices = RONDO_HOSTED;

/// A combinator's wait for one promise.
struct combined_input : waiter {
  combined_input(promise_state& of, actor hear) noexcept : waiter(hear), whole(&of) {}

  promise_state* whole;
};

/// The waits that a large combinator still has after its end. It is in the loop's `leftovers` meanwhile.
struct leftover_inputs : dependent {
  /// By its address: that of its function differs between shared libraries.
  [[nodiscard]] bool holds(const operation& reaction) const noexcept {
    const auto offset =
        reinterpret_cast<std::uintptr_t>(&reaction) - reinterpret_cast<std::uintptr_t>(all.data());
    return offset < all.size_bytes();
  }

  std::span<combined_input> all;
};

}  // namespace rondo::inline RONDO_ABI::detail
