#pragma once

// Each contender forks one child of its own kind, untimed. A message is `{"left":N}`: the sender makes its
// text from a number, and the receiver reads the number from it.

#include "benchmarks/harness/contender.hpp"

namespace bench::messages {

/// The child answers the last with how many it has had.
inline constexpr row stream{.id = "child_messages/stream",
                            .title = "Small JSON messages to a child process",
                            .operations = 20'000,
                            .target = times(2, "Node.js")};

/// The child answers each, and only then does the next leave.
inline constexpr row round_trip{.id = "child_messages/round_trip",
                                .title = "Round trip to a child process",
                                .operations = 1'000,
                                .target = times(2, "Node.js"),
                                .runs_in = heat::close_together};

}  // namespace bench::messages
