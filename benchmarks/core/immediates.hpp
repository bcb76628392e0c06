#pragma once

#include <cstddef>

#include "benchmarks/core/idle_socket.hpp"
#include "benchmarks/harness/contender.hpp"
#include "benchmarks/harness/counting_callback.hpp"

namespace bench::immediates {

inline constexpr row chain{.id = "immediates/chain/plain",
                           .title = "Chain of immediates, one a lap",
                           .operations = 20'000,
                           .target = times(2, "Asio"),
                           .runs_in = heat::close_together};
inline constexpr row chain_by_ref = chain.variant("immediates/chain/loop_ref", "… through `loop_ref`");
inline constexpr row chain_fixed = chain.variant("immediates/chain/fixed", "… under `fixed<N>`");
inline constexpr row chain_beside_socket{.id = "immediates/chain/socket",
                                         .title = "… beside an idle socket",
                                         .operations = chain.operations,
                                         .target = times(1, "Asio")};
inline constexpr row chain_on_uring{.id = "immediates/chain/uring",
                                    .title = "… the same on `uring_poller`",
                                    .operations = chain.operations,
                                    .target = times(5, "Asio"),
                                    .base = &chain_beside_socket};

// libuv and libev start handles that were made in advance, so they have no captures to store.
inline constexpr row burst{.id = "immediates/burst/plain",
                           .title = "Burst of 1,000 immediates, 24-byte captures",
                           .operations = 1000,
                           .target = times(3, "Asio")};
inline constexpr row burst_by_ref = burst.variant("immediates/burst/loop_ref", "… through `loop_ref`");
inline constexpr row burst_by_scope = burst.variant("immediates/burst/scope", "… through a `scope`");
inline constexpr row burst_in_budget = burst.variant("immediates/burst/budget", "… under `step(budget)`");
inline constexpr row burst_fixed = burst.variant("immediates/burst/fixed", "… under `fixed<N>`");
inline constexpr row burst_large = burst.variant("immediates/burst/large", "… with 128-byte captures");

using small_callback = counting_callback<24>;
using large_callback = counting_callback<128>;

/// How far a chain has come.
struct progress {
  std::size_t length;
  std::size_t calls = 0;

  /// Counts one link. True if another should follow.
  bool advance() { return ++calls < length; }
};

}  // namespace bench::immediates
