#include <algorithm>
#include <utility>

#include "benchmarks/core/timers.hpp"
#include "benchmarks/harness/stopwatch.hpp"
#include "benchmarks/scale/burst.hpp"
#include "benchmarks/scale/measure.hpp"

namespace bench::burst {
namespace {

using namespace std::chrono_literals;

std::size_t items_of(const trial& trial) { return smoke() ? 1000 : trial.size(); }

/// A timer wheel sorts its farthest timers together, when the first of them comes due.
template <bool Budgeted>
void time_cascade(trial& trial) {
  trial.report([&] {
    const std::unique_ptr<scale::stage> on = scale::policies().front().make_stage();
    // All in one bucket, which is the worst case.
    constexpr std::chrono::nanoseconds bucket{std::int64_t{1} << 36U};
    const rondo::time_point start{(on->loop().now().time_since_epoch() / bucket + 2) * bucket};
    timers::choices choose;
    for (std::size_t left = items_of(trial); left > 0; --left) {
      on->loop().set_deadline(start + choose.delay_below(60s), counting_callback<>{&on->completed});
    }
    step_times steps;
    for (rondo::step_result found{.alive = true}; found.alive;) {
      if (found.lap_finished) on->skip(timers::frame);
      steps.time([&] { found = Budgeted ? on->step(scale::budget) : on->step(); });
    }
    check(on->completed == items_of(trial), "every timer fired");
    return steps.slowest_microseconds();
  });
}

rondo::promise<void> nap(rondo::loop& loop, std::chrono::microseconds delay, std::size_t& woken) {
  co_await rondo::sleep(loop, delay);
  ++woken;
}

void sleep_and_wake(rondo::loop& loop, std::size_t count) {
  timers::choices choose;
  std::size_t woken = 0;
  for (std::size_t left = count; left > 0; --left) nap(loop, choose.delay_below(20ms), woken);
  loop.run();
  check(woken == count, "every coroutine woke");
}

void weigh_leftovers(trial& trial) {
  trial.report([&] {
    rondo::loop loop;
    const memory_gauge gauge;
    sleep_and_wake(loop, items_of(trial));
    loop.trim();
    return gauge.bytes_each(items_of(trial));
  });
}

void time_slices(trial& trial) {
  trial.report([&] {
    rondo::loop loop;
    const memory_gauge gauge;
    sleep_and_wake(loop, items_of(trial));
    double slowest = 0;
    double lap_start = thread_cpu_time();
    loop.schedule<rondo::phase::prepare>([&] {
      const double now = thread_cpu_time();
      slowest = std::max(slowest, now - std::exchange(lap_start, now));
    });
    const auto is_back = [&] { return smoke() || gauge.bytes_each(items_of(trial)) < 20; };
    for (int left = 100; left > 0 && !is_back(); --left) {
      lap_start = thread_cpu_time();
      loop.run_for(500ms);
    }
    check(is_back(), "the memory went back");
    return slowest / 1000;
  });
}

const contender entered{subject,
                        {{cascade, time_cascade<false>},
                         {budgeted, time_cascade<true>},
                         {kept, weigh_leftovers},
                         {slice, time_slices}}};

}  // namespace
}  // namespace bench::burst
