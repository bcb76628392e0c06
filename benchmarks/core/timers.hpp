#pragma once

// The timer workloads are written once, against a set of numbered timers that each contender supplies:
//
//   Timers<Callback>{count, callback}
//   mark_origin()          Reads the clock, for later calls of arm_at.
//   arm_at(i, offset)      Cancels timer i if it is live, and arms it for the origin plus `offset`.
//   arm_after(i, delay)    Likewise, but reads the clock.
//   cancel_all()           Returns how many were live.
//   run()                  Until none is live.

#include <chrono>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "benchmarks/harness/contender.hpp"
#include "benchmarks/harness/counting_callback.hpp"
#include "benchmarks/harness/median.hpp"
#include "benchmarks/harness/memory.hpp"

namespace bench::timers {

using std::chrono::microseconds;

inline constexpr row deadline_few{.id = "timers/rearm/deadline/1k",
                                  .title = "Cancel and arm by deadline, 1,000 live",
                                  .size = 1000,
                                  .operations = 100'000,
                                  .target = times_best(2),
                                  .runs_in = heat::close_together};
inline constexpr row deadline_fixed =
    deadline_few.variant("timers/rearm/deadline/fixed", "… under `fixed<N>`");
inline constexpr row deadline_some{.id = "timers/rearm/deadline/30k",
                                   .title = "Cancel and arm by deadline, 30,000 live",
                                   .size = 30'000,
                                   .operations = 200'000,
                                   .shrinks = true};
inline constexpr row deadline_many{.id = "timers/rearm/deadline/1M",
                                   .title = "Cancel and arm by deadline, 1,000,000 live",
                                   .size = 1'000'000,
                                   .operations = 200'000,
                                   .target = times_best(2),
                                   .shrinks = true};
inline constexpr row delay_few{.id = "timers/rearm/delay/1k",
                               .title = "Cancel and arm by delay, 1,000 live",
                               .size = deadline_few.size,
                               .operations = deadline_few.operations,
                               .target = times_best(1.5),
                               .runs_in = heat::close_together};
inline constexpr row delay_by_ref = delay_few.variant("timers/rearm/delay/loop_ref", "… through `loop_ref`");
inline constexpr row delay_many{.id = "timers/rearm/delay/1M",
                                .title = "Cancel and arm by delay, 1,000,000 live",
                                .size = deadline_many.size,
                                .operations = deadline_many.operations,
                                .target = times_best(2),
                                .shrinks = true};
inline constexpr row firing{.id = "timers/fire",
                            .title = "Arm and fire 1,000,000 timers over 100 ms",
                            .measured_in = unit::cpu_nanoseconds,
                            .operations = 1'000'000,
                            .target = times_best(2),
                            .shrinks = true};
inline constexpr row footprint{.id = "timers/bytes",
                               .title = "A live timer with 32 bytes of captures",
                               .measured_in = unit::bytes,
                               .size = 250'000,
                               .target = at_most(96),
                               .shrinks = true};
inline constexpr row lateness{.id = "timers/lateness",
                              .title = "Lateness of a 16.667 ms timer",
                              .measured_in = unit::microseconds,
                              .operations = 5,
                              .target = times(1, "Asio"),
                              .runs_in = heat::short_turns,
                              .allowance = std::chrono::seconds{6}};
inline constexpr row precise_lateness{.id = "timers/lateness/precise",
                                      .title = "… in `phase::precise_timers`",
                                      .measured_in = lateness.measured_in,
                                      .operations = lateness.operations,
                                      .target = at_most(5),
                                      .runs_in = lateness.runs_in,
                                      .base = &lateness};

inline constexpr microseconds firing_span = std::chrono::milliseconds{100};
inline constexpr microseconds frame{16'667};

/// The same pseudo-random choices for every contender, at the cost of a few multiplications.
class choices {
 public:
  std::size_t index_below(std::size_t bound) {
    state_ = state_ * 6364136223846793005U + 1442695040888963407U;
    return (state_ >> 32U) * bound >> 32U;
  }

  microseconds delay_below(microseconds bound) {
    return microseconds{index_below(static_cast<std::size_t>(bound.count()))};
  }

  /// Like a network timeout: long enough never to come due.
  microseconds timeout() { return std::chrono::seconds{30} + delay_below(std::chrono::seconds{60}); }

 private:
  std::uint64_t state_ = 1;
};

enum class by { deadline, delay };

template <template <class> class Timers, by Arming>
void rearm(trial& trial) {
  const std::size_t live = trial.size();
  std::size_t calls = 0;
  choices choose;
  Timers<counting_callback<>> timers{live, {&calls}};
  timers.mark_origin();
  for (std::size_t i = 0; i < live; ++i) timers.arm_at(i, choose.timeout());

  trial.repeat([&] {
    // These stay in registers, where captures would be loaded again after each call.
    choices local = choose;
    const std::size_t count = live;
    auto& set = timers;
    for (std::size_t left = trial.operations(); left > 0; --left) {
      const std::size_t index = local.index_below(count);
      if constexpr (Arming == by::deadline) {
        set.arm_at(index, local.timeout());
      } else {
        set.arm_after(index, local.timeout());
      }
    }
    choose = local;
  });

  check(timers.cancel_all() == live, "every timer was live");
  timers.arm_after(0, microseconds{1});
  timers.run();
  check(calls == 1, "a timer fires unless it was cancelled");
}

void arm_over_span(auto& timers, std::size_t count) {
  choices choose;
  timers.mark_origin();
  for (std::size_t i = 0; i < count; ++i) timers.arm_at(i, choose.delay_below(firing_span));
}

template <template <class> class Timers>
void arm_and_fire(trial& trial) {
  std::size_t calls = 0;
  Timers<counting_callback<>> timers{trial.operations(), {&calls}};
  trial.repeat(calls, [&] {
    arm_over_span(timers, trial.operations());
    timers.run();
  });
}

template <template <class> class Timers>
void weigh(trial& trial) {
  trial.report([&] {
    std::size_t calls = 0;
    const memory_gauge gauge;
    Timers<counting_callback<32>> timers{trial.size(), {&calls}};
    arm_over_span(timers, trial.size());
    const double bytes = gauge.bytes_each(trial.size());
    timers.run();
    check(calls == trial.size(), "every timer fired");
    return bytes;
  });
}

/// Firing early counts as much as firing late.
template <template <class> class Timers>
void time_lateness(trial& trial) {
  using clock = std::chrono::steady_clock;
  clock::time_point due;
  std::vector<double> misses;
  const auto note_miss = [&] {
    misses.push_back(std::abs(std::chrono::duration<double, std::micro>{clock::now() - due}.count()));
  };
  Timers<decltype(note_miss)> timers{1, note_miss};
  trial.report([&] {
    const std::size_t count = smoke() ? 2 : trial.operations();
    misses.clear();
    for (std::size_t left = count; left > 0; --left) {
      due = clock::now() + frame;
      timers.arm_after(0, frame);
      timers.run();
    }
    check(misses.size() == count, "every timer fired");
    return median(misses);
  });
}

/// Enters a contender for all the main rows. `Uncancellable` serves those that never cancel a timer.
template <template <class> class Timers, template <class> class Uncancellable = Timers>
contender enter(std::string_view name) {
  return {name,
          {{deadline_few, rearm<Timers, by::deadline>},
           {deadline_some, rearm<Timers, by::deadline>},
           {deadline_many, rearm<Timers, by::deadline>},
           {delay_few, rearm<Timers, by::delay>},
           {delay_many, rearm<Timers, by::delay>},
           {firing, arm_and_fire<Uncancellable>},
           {footprint, weigh<Uncancellable>},
           {lateness, time_lateness<Timers>}}};
}

}  // namespace bench::timers
