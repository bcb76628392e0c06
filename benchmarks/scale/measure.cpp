#include "benchmarks/scale/measure.hpp"

#include <algorithm>
#include <concepts>
#include <thread>

#include "benchmarks/harness/memory.hpp"
#include "benchmarks/harness/stopwatch.hpp"
#include "benchmarks/harness/trial.hpp"

namespace bench::scale {
namespace {

void play(stage& on, const call& timed, std::invocable auto step) {
  rondo::scope owner{on.loop()};
  on.completed = 0;
  timed.start(on, owner);
  int idle_laps = 0;
  for (bool lap_finished = true; on.completed < on.items;) {
    if (lap_finished) on.skip(frame);
    const std::size_t before = on.completed;
    lap_finished = step().lap_finished;
    idle_laps = lap_finished && on.completed == before ? idle_laps + 1 : 0;
    // The thread that it waits for may need this core, and spinning would count as the call's cost.
    if (idle_laps > 8) std::this_thread::yield();
  }
  check(on.completed == on.items, "every item completed, once");
  on.timers.clear();
}

double warm_pass_nanoseconds(stage& on, const call& timed) {
  constexpr double long_enough = 5e6;
  for (std::size_t passes = 1;; passes *= 2) {
    const double time = cpu_time_of([&] {
      for (std::size_t left = passes; left > 0; --left) play(on, timed, [&] { return on.step(budget); });
    });
    if (time > long_enough || smoke()) return time / static_cast<double>(passes);
  }
}

}  // namespace

cost measure(const policy& under, const call& timed, std::size_t items) {
  const std::unique_ptr<stage> on = under.make_stage();
  on->items = items;
  on->loop().set_timeout(std::chrono::seconds{0}, [] {});
  on->step();  // Only a loop that has fired a timer knows that a deadline is past.
  const memory_gauge gauge;
  on->timers.reserve(items);
  on->promises.reserve(items);

  step_times steps;
  const auto timed_step = [&] {
    rondo::step_result found;
    steps.time([&] { found = on->step(budget); });
    return found;
  };
  double pass = cpu_time_of([&] { play(*on, timed, timed_step); });
  const double slowest_batch = on->slowest_batch / 1000;
  if (items < many) pass = warm_pass_nanoseconds(*on, timed);

  while (!timed_step().lap_finished) continue;  // It may hold what is left to release.
  on->timers.shrink_to_fit();
  on->promises.shrink_to_fit();
  const double trim = cpu_time_of([&] { on->trim(); }) / 1000;
  return {items, pass / static_cast<double>(items),     slowest_batch, steps.slowest_microseconds(),
          trim,  std::max(0.0, gauge.bytes_each(items))};
}

}  // namespace bench::scale
