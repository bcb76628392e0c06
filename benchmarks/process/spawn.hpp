#pragma once

// Each operation starts /bin/true with no standard streams, and waits for its exit.

#include <cstddef>
#include <vector>

#include "benchmarks/harness/contender.hpp"

namespace bench::spawn {

inline constexpr const char* program = "/bin/true";

inline constexpr row plain{.id = "spawn/plain",
                           .title = "Spawn a program, and reap it",
                           .size = 1,
                           .operations = 50,
                           .target = times(1, "libuv"),
                           .runs_in = heat::small_process};
inline constexpr row from_large{.id = "spawn/from_large",
                                .title = "… from a parent that holds 1 GiB",
                                .size = std::size_t{1} << 30U,
                                .operations = 10,
                                .target = times(2, "libuv")};

/// `run_one(completed)` spawns the program, and adds one if it exits with zero.
void time_spawns(trial& trial, auto run_one) {
  const std::vector<char> held(smoke() ? 1 : trial.size(), 'x');
  std::size_t completed = 0;
  trial.repeat(completed, [&] {
    for (std::size_t left = trial.operations(); left > 0; --left) run_one(completed);
  });
  check(*static_cast<const volatile char*>(&held.back()) == 'x', "the parent has held its memory");
}

}  // namespace bench::spawn
