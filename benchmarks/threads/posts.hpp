#pragma once

// The workload is written once, against a mailbox that each contender supplies:
//
//   post(callback)    From any thread.
//   run()             Runs callbacks until one of them calls stop().
//   stop()

#include <cstddef>
#include <optional>
#include <thread>
#include <vector>

#include "benchmarks/harness/contender.hpp"
#include "benchmarks/harness/placement.hpp"

namespace bench::posts {

inline constexpr row from_one{.id = "posts/1/plain",
                              .title = "Post from 1 thread",
                              .measured_in = unit::wall_and_cpu_nanoseconds,
                              .size = 1,
                              .operations = 600'000,
                              .target = times_best(2),
                              .runs_in = heat::close_together};
inline constexpr row by_sender = from_one.variant("posts/1/sender", "… through a `sender`");
inline constexpr row to_fixed = from_one.variant("posts/1/fixed", "… under `fixed<N>`, retrying when full");
inline constexpr row move_only = from_one.variant("posts/1/move_only", "… with a move-only capture");
inline constexpr row from_three{.id = "posts/3",
                                .title = "Post from 3 threads",
                                .measured_in = unit::wall_and_cpu_nanoseconds,
                                .size = 3,
                                .operations = from_one.operations,
                                .target = times_best(2),
                                .runs_in = heat::close_together};

/// Has a cache line to itself, so that counting does not disturb the posting threads.
template <class Mailbox>
struct alignas(64) tally {
  Mailbox* mailbox;
  std::size_t expected;
  std::size_t received = 0;
};

template <class Mailbox>
void post_from_threads(trial& trial) {
  Mailbox mailbox;
  tally<Mailbox> count{&mailbox, trial.operations()};
  // Left to itself, the kernel keeps two threads that wake each other on one CPU in some batches and not in
  // others. So the loop has the first CPU, and its posters take turns from the second on.
  const cpu_set_t allowed = allowed_cpus();
  const auto produce = [&mailbox, counted = &count, share = trial.operations() / trial.size(),
                        allowed](std::size_t rank) {
    const pinned_thread pinned{allowed, rank};
    for (std::size_t left = share; left > 0; --left) {
      mailbox.post([counted] {
        if (++counted->received == counted->expected) counted->mailbox->stop();
      });
    }
  };
  std::optional<pinned_thread> pinned_loop;
  trial.repeat(count.received, [&] {
    std::vector<std::jthread> producers;
    while (producers.size() < trial.size()) producers.emplace_back(produce, producers.size() + 1);
    mailbox.run();
    // Only once it is warm: a library that counts its CPUs would take this for a machine with one.
    if (!pinned_loop) pinned_loop.emplace(allowed, 0);
  });
}

template <class Mailbox>
contender enter(std::string_view name) {
  return {name, {{from_one, post_from_threads<Mailbox>}, {from_three, post_from_threads<Mailbox>}}};
}

}  // namespace bench::posts
