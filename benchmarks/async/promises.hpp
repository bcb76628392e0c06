#pragma once

#include <chrono>
#include <cstddef>
#include <functional>

#include "benchmarks/harness/contender.hpp"
#include "benchmarks/harness/memory.hpp"
#include "benchmarks/io/fs/read_file.hpp"
#include "benchmarks/threads/pool.hpp"

namespace bench::promises {

inline constexpr std::string_view in_steady_state = "… in steady state";

inline constexpr row hop{.id = "promises/await/time",
                         .title = "Await, with one scheduler hop",
                         .operations = 50'000,
                         .target = times_best(2)};
// A coroutine that is alone in the microtask queue just goes on. Two have to take turns.
inline constexpr row hop_in_turns = hop.variant("promises/await/turns", "… two coroutines in turn");
inline constexpr row hop_heap = hop.without_allocating("promises/await/heap", in_steady_state);

// Asio's coroutines are lazy and return without a hop. Rondo's and Node's take one.
inline constexpr row call{.id = "promises/call/time",
                          .title = "Call and await a coroutine",
                          .operations = 50'000,
                          .target = times_best(2)};
inline constexpr row call_in_turns = call.variant("promises/call/turns", "… two callers in turn");
inline constexpr row call_heap = call.without_allocating("promises/call/heap", in_steady_state);

// Asio has no `then`: each of its handlers posts the next, with no promise between them.
inline constexpr row then_chain{.id = "promises/then/time",
                                .title = "A link in a chain of 1,000 `then`s",
                                .operations = 1000,
                                .target = times_best(2)};
inline constexpr row then_heap = then_chain.without_allocating("promises/then/heap", in_steady_state);

// An operation is one input: making it, settling it and gathering its value.
inline constexpr row all_few{.id = "promises/all/10/time",
                             .title = "`all` over 10 promises, each",
                             .size = 10,
                             .operations = 10'000,
                             .target = times_best(2)};
inline constexpr row all_heap = all_few.without_allocating("promises/all/10/heap", in_steady_state);
inline constexpr row all_many{.id = "promises/all/100k",
                              .title = "`all` over 100,000 promises, each",
                              .size = 100'000,
                              .operations = 100'000,
                              .target = times_best(2)};

inline constexpr row sleeping{.id = "promises/sleep/time",
                              .title = "1,000,000 sleeping coroutines, each",
                              .measured_in = unit::cpu_nanoseconds,
                              .size = 100,  // The longest sleep, in milliseconds.
                              .operations = 1'000'000,
                              .target = times_best(2),
                              .shrinks = true};
inline constexpr row sleeping_bytes{.id = "promises/sleep/bytes",
                                    .title = "A sleeping coroutine",
                                    .measured_in = unit::bytes,
                                    .size = sleeping.size,
                                    .operations = sleeping.operations / 4,
                                    .target = times_best(2),
                                    .shrinks = true};

inline constexpr row pool_by_promise = pool::in_flight.variant(
    "promises/pool/in_flight/then", "Pool round trip, 1,000 in flight, through `then`");
inline constexpr row pool_by_coroutine =
    pool::in_flight.variant("promises/pool/in_flight/await", "… through `co_await`");
inline constexpr row pool_in_turn_by_promise =
    pool::in_turn.variant("promises/pool/in_turn/then", "Pool round trip, one after another, through `then`");
inline constexpr row pool_in_turn_by_coroutine =
    pool::in_turn.variant("promises/pool/in_turn/await", "… through `co_await`");
inline constexpr row file_by_promise =
    read_file::small.variant("promises/read_file/then", "Read a 4 KiB file through `then`");
inline constexpr row file_by_coroutine =
    read_file::small.variant("promises/read_file/await", "… through `co_await`");

/// What the sleeping coroutines share. A contender's `Sleepers` has `spawn(dormitory&)` and `run()`.
struct dormitory {
  const row& workload;
  std::function<void()> on_all_asleep = [] {};
  std::size_t asleep = 0;
  std::size_t woken = 0;

  /// Each coroutine calls this once, sleeps that long, then adds 1 to `woken`.
  std::chrono::milliseconds lie_down() {
    if (++asleep == workload.operations) on_all_asleep();
    return std::chrono::milliseconds{1 + asleep % workload.size};
  }

  void fill_and_empty(auto& sleepers) {
    asleep = woken = 0;
    for (std::size_t left = workload.operations; left > 0; --left) sleepers.spawn(*this);
    sleepers.run();
    check(woken == workload.operations, "every coroutine woke");
  }
};

template <class Sleepers>
void time_sleepers(trial& trial) {
  dormitory room{trial.workload()};
  Sleepers sleepers;
  trial.repeat([&] { room.fill_and_empty(sleepers); });
}

template <class Sleepers>
void weigh_sleepers(trial& trial) {
  trial.report([&] {
    const memory_gauge gauge;
    double bytes = 0;
    dormitory room{trial.workload()};
    room.on_all_asleep = [&] {
      if (room.woken == 0) bytes = gauge.bytes_each(trial.operations());
    };
    Sleepers sleepers;
    room.fill_and_empty(sleepers);
    check(bytes > 0, "all coroutines were asleep at once");
    return bytes;
  });
}

}  // namespace bench::promises
