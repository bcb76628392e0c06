#include <algorithm>
#include <chrono>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include <gtest/gtest.h>

#include "tests/support/dice.hpp"
#include "tests/support/loops.hpp"

namespace {

using namespace std::chrono_literals;
using std::chrono::nanoseconds;

/// Each turn of sorting takes a nanosecond, so that a budget can run out in it.
template <class Queue>
struct timers_in : rondo::loop_timers<rondo::virtual_clock, Queue> {
  using role = rondo::phase::timers;

  bool sort_some([[maybe_unused]] auto& loop) {
    if constexpr (std::same_as<Queue, rondo::timer_wheel>)
      if (rondo::loop_timers<rondo::virtual_clock, Queue>::sort_some(loop))
        return loop.clock().advance(1ns), true;
    return false;
  }
};

template <class Phase>
struct only : support::virtual_policy {
  using phases = rondo::phase_list<Phase>;
  using poller = rondo::no_poller;
  using pool = rondo::no_pool;
};

/// Does random things to a loop's timers, from their callbacks too, and checks each call against a sorted
/// map.
template <class Queue>
class timer_model {
 public:
  /// Delays and jumps of the clock have up to `bits` bits.
  timer_model(std::uint64_t seed, int bits) : dice_(seed), bits_(bits) {}

  void add_timeout(nanoseconds delay) {
    track(loop_.set_timeout(delay, callback()), now() + delay, delay, false);
  }

  void add_past_deadline() { add_deadline(now() - span()); }

  void act() {
    const int choice = dice_.below(10);
    if (choice < 3 || timers_.empty()) return add_timeout(span());
    if (choice == 3) return add_deadline(dice_.one_in(2) ? now() - span() : any_timer().place.first);
    if (choice == 4) return add_interval(span() + 1ns);
    if (choice < 8) return cancel(any_timer());
    if (choice == 8) return refresh(any_timer());
    loop_.clock().advance(span());
  }

  /// Runs one lap in the smallest steps there are, and meddles between them, in the first pause `at_once`
  /// times more.
  void lap_with_pauses(nanoseconds after, int at_once = 0) {
    loop_.clock().advance(after);
    const nanoseconds start = now();
    armed_before_lap_ = armings_;
    while (!loop_.step(0ns).lap_finished) {
      for (; at_once > 0; --at_once) act();
      if (dice_.one_in(2)) act();
    }
    for (const auto& [place, number] : waiting_)
      EXPECT_TRUE(place.first > start || place.second >= armed_before_lap_)
          << "timer " << number << " was left";
  }

  void run_dry() {
    ending_ = true;
    for (record& each : timers_)
      if (each.repeats) cancel(each);
    sleepless_until_ = now();
    loop_.run();
    EXPECT_TRUE(waiting_.empty());
  }

  nanoseconds span() { return nanoseconds{dice_.of_any_size(bits_)}; }

 private:
  /// The deadline, then the order of arming.
  using place_type = std::pair<nanoseconds, std::size_t>;

  struct record {
    rondo::timer name;
    std::optional<nanoseconds> delay;
    bool repeats;
    bool alive = true;
    place_type place{0ns, SIZE_MAX};
  };

  struct call {
    void operator()() const { model->fired(number); }
    timer_model* model;
    std::size_t number;
  };

  nanoseconds now() { return support::elapsed(loop_); }
  call callback() { return {this, timers_.size()}; }
  record& any_timer() { return timers_[timers_.size() - 1 - dice_.of_any_size(12) % timers_.size()]; }

  void add_deadline(nanoseconds time) {
    track(loop_.set_deadline(rondo::time_point{time}, callback()), time, {}, false);
  }
  void add_interval(nanoseconds period) {
    track(loop_.set_interval(period, callback()), now() + period, period, true);
  }

  void track(rondo::timer name, nanoseconds deadline, std::optional<nanoseconds> delay, bool repeats) {
    arm(timers_.emplace_back(record{name, delay, repeats}), deadline);
  }

  void arm(record& timer, nanoseconds deadline) {
    waiting_.erase(std::exchange(timer.place, {deadline, armings_++}));
    waiting_.emplace(timer.place, static_cast<std::size_t>(&timer - timers_.data()));
  }

  void cancel(record& timer) {
    EXPECT_EQ(timer.name.cancel(), std::exchange(timer.alive, false));
    waiting_.erase(timer.place);
  }

  void refresh(record& timer) {
    EXPECT_EQ(timer.name.refresh(), timer.alive);
    if (timer.alive && timer.delay) arm(timer, now() + *timer.delay);
  }

  /// The first in the map, but for those that were armed during this lap.
  std::size_t expected_next() {
    const auto found = std::ranges::find_if(
        waiting_, [&](const auto& each) { return ending_ || each.first.second < armed_before_lap_; });
    return found != waiting_.end() ? found->second : SIZE_MAX;
  }

  void fired(std::size_t number) {
    ASSERT_EQ(number, expected_next());
    const nanoseconds deadline = timers_[number].place.first;
    ASSERT_LE(deadline, now());
    waiting_.erase(timers_[number].place);
    if (ending_) {
      EXPECT_EQ(now(), std::max(deadline, sleepless_until_));
      return;
    }
    if (const auto period = timers_[number].delay; timers_[number].repeats)
      arm(timers_[number], now() + *period - (now() - deadline) % *period);
    while (dice_.one_in(3)) act();
    record& timer = timers_[number];
    timer.alive = waiting_.contains(timer.place);
    if (timer.alive && timer.repeats) arm(timer, timer.place.first);
  }

  support::dice dice_;
  int bits_;
  std::vector<record> timers_;
  std::map<place_type, std::size_t> waiting_;
  std::size_t armings_ = 0;
  std::size_t armed_before_lap_ = 0;
  nanoseconds sleepless_until_{};
  bool ending_ = false;
  rondo::basic_loop<only<timers_in<Queue>>> loop_;
};

template <class Queue>
struct TimerQueue : testing::Test {};
using queues = testing::Types<rondo::timer_wheel, rondo::timer_list>;
TYPED_TEST_SUITE(TimerQueue, queues, );

TYPED_TEST(TimerQueue, AgreesWithASortedMapAtEveryScale) {
  for (int bits = 1; bits <= 48; ++bits) {
    timer_model<TypeParam> model{static_cast<std::uint64_t>(bits), bits};
    for (int lap = 0; lap < 40 && !this->HasFailure(); ++lap) {
      for (int action = 0; action < 10; ++action) model.act();
      model.lap_with_pauses(model.span());
    }
    model.run_dry();
    ASSERT_FALSE(this->HasFailure()) << bits << " bits";
  }
}

TYPED_TEST(TimerQueue, KeepsItsOrderWhenPausedAmongThousandsOfCloseDeadlines) {
  for (const int bits : {3, 9, 20}) {
    timer_model<TypeParam> model{7, bits};
    for (int armed = 0; armed < 2500; ++armed) model.add_timeout(1s + model.span());
    model.lap_with_pauses(1s + 2ns);
    model.run_dry();
    ASSERT_FALSE(this->HasFailure()) << bits << " bits";
  }
}

TYPED_TEST(TimerQueue, KeepsItsOrderWhenPausedAmongThousandsOfPastDeadlines) {
  for (const int bits : {3, 20, 45}) {
    timer_model<TypeParam> model{11, bits};
    for (int lap = 0; lap < 3; ++lap) {
      model.add_timeout(0ns);
      model.lap_with_pauses(model.span());
      for (int armed = 0; armed < 1500; ++armed) model.add_past_deadline();
    }
    model.run_dry();
    ASSERT_FALSE(this->HasFailure()) << bits << " bits";
  }
}

TEST(TimerWheel, KeepsItsOrderWhileItSortsACrowdAhead) {
  for (const nanoseconds first_due : {70s, 200s, 5000s}) {
    timer_model<rondo::timer_wheel> model{13, 38};
    for (int armed = 0; armed < 20'000; ++armed) model.add_timeout(first_due + model.span() / 1ms * 1ms);
    for (int lap = 0; lap < 12; ++lap) model.lap_with_pauses(first_due / 8);
    model.run_dry();
    ASSERT_FALSE(HasFailure()) << first_due.count();
  }
}

TEST(TimerWheel, KeepsItsOrderWhenThousandsAreArmedInTheMiddleOfARound) {
  for (const int bits : {3, 12, 38}) {
    timer_model<rondo::timer_wheel> model{17, bits};
    for (int armed = 0; armed < 10; ++armed) model.add_timeout(0ns);
    model.lap_with_pauses(0ns, 9000);
    model.lap_with_pauses(model.span(), 300);
    model.run_dry();
    ASSERT_FALSE(HasFailure()) << bits << " bits";
  }
}

using wheel_loop = rondo::basic_loop<only<timers_in<rondo::timer_wheel>>>;

/// The turns of sorting that a lap takes.
std::int64_t turns_in_lap(wheel_loop& loop) {
  const rondo::time_point start = loop.now();
  loop.step(1h);
  return (loop.now() - start).count();
}

TEST(TimerWheel, NoLapSortsAWholeCrowdThatWasArmedInAdvance) {
  constexpr int crowd = 100'000;  // 195 turns
  for (const nanoseconds first_due : {30s, 69s, 300s, 4400s}) {
    wheel_loop loop;
    support::dice dice{5};
    int fired = 0;
    for (int armed = 0; armed < crowd; ++armed)
      loop.set_timeout(first_due + dice.below(60'000) * 1ms, [&] { ++fired; });
    for (; loop.alive(); loop.clock().advance(250ms)) ASSERT_LT(turns_in_lap(loop), 40) << first_due.count();
    EXPECT_EQ(fired, crowd);
  }
}

TEST(TimerWheel, ABudgetPausesWhileItSortsPastDeadlines) {
  wheel_loop loop;
  support::dice dice{3};
  loop.set_timeout(1s, [] {});
  loop.run();
  int fired = 0;
  for (int armed = 0; armed < 10'000; ++armed)
    loop.set_deadline(rondo::time_point{dice.below(999'999) * 1us}, [&] { ++fired; });
  for (int step = 0; step < 10; ++step) loop.step(0ns);
  EXPECT_EQ(fired, 0);
  loop.run();
  EXPECT_EQ(fired, 10'000);
}

TEST(TimerWheel, ACancelledTimerThatWasNeverFiledDoesNotWakeTheLoop) {
  wheel_loop loop;
  loop.set_timeout(1s, [] {}).cancel();
  loop.set_timeout(5s, [] {});
  EXPECT_EQ(loop.phase<rondo::phase::timers>().next_due(loop), 5s);
}

TEST(TimerWheel, SortingAFewTakesNoStepOfItsOwn) {
  wheel_loop loop;
  int ran = 0;
  for (int lap = 1; lap <= 20; ++lap, loop.clock().advance(50s)) {
    loop.set_timeout(lap * 1min, [] {});
    loop.set_timeout(0s, [&] { ++ran; });
    EXPECT_EQ(turns_in_lap(loop), 0);
    EXPECT_EQ(ran, lap);
  }
}

TEST(TimerWheel, AnEarlierPastDeadlineComesBeforeWhatALimitLeftOver) {
  support::trace seen;
  rondo::basic_loop<only<rondo::limited<timers_in<rondo::timer_wheel>, 1>>> loop;
  loop.set_timeout(2ms, [&] { loop.set_deadline(rondo::time_point{1ms}, seen.says("past")); });
  loop.set_timeout(2ms, seen.says("second"));
  loop.set_timeout(2ms, seen.says("third"));
  loop.run();
  EXPECT_EQ(seen.take(), "past second third");
}

struct set_clock {
  [[nodiscard]] rondo::time_point now() const { return time; }
  rondo::time_point time;
};
struct timers : rondo::timers_on<set_clock> {};

TEST(TimerWheel, LosesNoTimerToAClockThatGoesBack) {
  rondo::basic_loop<only<timers>> loop;
  rondo::time_point& now = loop.phase<timers>().clock().time;
  support::dice dice{4};
  int waiting = 0;
  for (int lap = 0; lap < 2000; ++lap, ++waiting, loop.step()) {
    loop.set_timeout<timers>(nanoseconds{dice.of_any_size(38)}, [&] { --waiting; });
    now += nanoseconds{dice.of_any_size(38)} * (dice.one_in(3) ? -1 : 1);
  }
  now += 1000h;
  loop.step();
  EXPECT_EQ(waiting, 0);
}

TEST(TimerWheel, KeepsItsOrderAcrossZeroAndAtBothEndsOfTime) {
  constexpr nanoseconds reach{std::int64_t{1} << 40U};
  for (const nanoseconds start : {nanoseconds::min() + reach, -reach / 2, nanoseconds::max() - 2 * reach}) {
    rondo::basic_loop<only<timers>> loop;
    rondo::time_point& now = loop.phase<timers>().clock().time = rondo::time_point{start};
    support::dice dice{9};
    std::vector<rondo::time_point> fired;
    for (int armed = 0; armed < 2000; ++armed) {
      const rondo::time_point due = now + reach / 1000 * dice.below(1000);
      loop.set_deadline<timers>(due,
                                [&, due] { fired.push_back(due <= now ? due : rondo::time_point::max()); });
    }
    for (int lap = 0; lap <= 128; ++lap, now += reach / 128) loop.step();
    EXPECT_EQ(fired.size(), 2000U);
    EXPECT_TRUE(std::ranges::is_sorted(fired));
  }
}

TYPED_TEST(TimerQueue, TimersThatALimitLeftOverComeBeforeNewOnes) {
  support::trace seen;
  rondo::basic_loop<only<rondo::limited<timers_in<TypeParam>, 1>>> loop;
  loop.set_timeout(1ms, [&] { loop.set_timeout(0ms, seen.says("new")); });
  loop.set_timeout(2ms, seen.says("second"));
  loop.set_timeout(3ms, seen.says("third"));
  loop.clock().advance(4ms);
  loop.run();
  EXPECT_EQ(seen.take(), "second third new");
}

}  // namespace
