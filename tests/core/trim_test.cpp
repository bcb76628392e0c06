#include <algorithm>
#include <chrono>
#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include <gtest/gtest.h>

#include "tests/support/counting_allocator.hpp"
#include "tests/support/dice.hpp"
#include "tests/support/loops.hpp"

namespace {

using namespace std::chrono_literals;

struct counted_policy : rondo::default_policy {
  using queues = rondo::basic_growing<support::counting_allocator<>>;
};

struct Trim : testing::Test {
  static constexpr std::size_t burst = 20'000;

  void make_a_burst_of_promises() {
    std::vector<rondo::promise<int>> all(burst);
    for (rondo::promise<int>& each : all) each = rondo::resolved(loop, 1);
  }

  std::size_t held = 0;
  rondo::basic_loop<counted_policy> loop{support::counting_allocator<>{held}};
};

TEST_F(Trim, GivesBackAllButWhatIsInUse) {
  const rondo::promise<int> survivor = rondo::resolved(loop, 7);
  make_a_burst_of_promises();
  const std::size_t at_the_peak = held;
  loop.trim();
  EXPECT_LT(held, at_the_peak / 20);
  EXPECT_EQ(loop.run(survivor), 7);
}

TEST_F(Trim, GivesBackTheLargerChunksOfAHugeBurst) {
  std::size_t ran = 0;
  for (int round = 0; round < 2; ++round) {
    for (std::size_t made = 0; made < 6 * burst; ++made) rondo::resolved(loop).then([&ran] { ++ran; });
    loop.run();
    const std::size_t at_the_peak = held;
    loop.trim();
    EXPECT_LT(held, at_the_peak / 20);
  }
  EXPECT_EQ(ran, 12 * burst);
}

TEST_F(Trim, ALoopThatSleepsDoesItByItself) {
  make_a_burst_of_promises();
  const std::size_t at_the_peak = held;
  rondo::timer look = loop.set_interval(50ms, [&] {
    if (held < at_the_peak / 20) look.cancel();
  });
  loop.run();
  EXPECT_FALSE(look.active());
}

TEST_F(Trim, SlotsAreUsedAgainAfterwards) {
  for (std::size_t round = 0, after_the_first = 0; round < 3; ++round) {
    for (std::size_t made = 0; made < burst; ++made) loop.set_immediate([] {});
    loop.run();
    loop.trim();
    if (round == 0) after_the_first = held;
    EXPECT_EQ(held, after_the_first);
  }
}

TEST(TrimmedSlots, StaleHandlesStayStaleAndLiveOnesLive) {
  support::virtual_loop loop;
  support::dice dice{5};
  std::vector<rondo::timer> stale;
  std::vector<rondo::timer> live;
  std::size_t fired = 0;
  for (int round = 0; round < 8; ++round) {
    std::vector<rondo::timer> burst(8000);
    for (rondo::timer& each : burst) each = loop.set_timeout(1h, [&fired] { ++fired; });
    for (const rondo::timer& each : stale) ASSERT_FALSE(each.cancel());
    for (const rondo::timer& each : burst)
      dice.one_in(3000) ? live.push_back(each) : (each.cancel(), stale.push_back(each));
    loop.trim();
    ASSERT_TRUE(std::ranges::none_of(stale, &rondo::timer::active));
    ASSERT_TRUE(std::ranges::all_of(live, &rondo::timer::active));
  }
  loop.run();
  EXPECT_EQ(fired, live.size());
  EXPECT_GT(fired, 0U);
}

/// So many free slots, in so little order, that `trim` reads them all instead of following their list.
struct ScatteredSlots : testing::Test {
  void scatter() {
    std::vector<rondo::timer> burst;
    for (int made = 0; made < 8000; ++made) {
      burst.push_back(loop.set_timeout(1h, [this] { ++fired; }));
      std::swap(burst.back(), burst[dice.below(burst.size())]);
    }
    for (const rondo::timer& each : burst) dice.one_in(1500) ? void(++live) : void(each.cancel());
  }

  void expect_each_slot_to_serve_once() {
    for (int made = 0; made < 20'000; ++made, ++live) loop.set_immediate([this] { ++fired; });
    loop.run();
    EXPECT_EQ(fired, live);
  }

  support::dice dice{9};
  std::size_t live = 0;
  std::size_t fired = 0;
  support::virtual_loop loop;
};

TEST_F(ScatteredSlots, AreAllFreeAfterATrimButForThoseInUse) {
  for (int round = 0; round < 6; ++round) scatter(), loop.trim();
  EXPECT_GT(live, 0U);
  expect_each_slot_to_serve_once();
}

TEST_F(ScatteredSlots, ACallbackThatIsCancelledOrBeingDestroyedMayTrim) {
  const auto scatter_and_trim = [](ScatteredSlots* self) { self->scatter(), self->loop.trim(); };
  loop.set_immediate([trims = std::shared_ptr<ScatteredSlots>{this, scatter_and_trim}] {}).cancel();
  expect_each_slot_to_serve_once();
  rondo::timer own;
  own = loop.set_timeout(0s, [&] { own.cancel(), scatter_and_trim(this); });
  loop.run();
  expect_each_slot_to_serve_once();
}

TEST(TrimmedNotifiers, StaleOnesStayStaleAndLiveOnesLive) {
  support::virtual_loop loop;
  support::dice dice{7};
  std::vector<rondo::notifier> stale;
  std::vector<rondo::notifier> live;
  std::size_t heard = 0;
  for (int round = 0; round < 6; ++round) {
    std::vector<rondo::notifier> burst(4000);
    for (rondo::notifier& each : burst) each = loop.notifier([&heard] { ++heard; });
    for (const rondo::notifier& each : stale) each.notify();
    loop.step();
    ASSERT_EQ(heard, 0U);
    for (const rondo::notifier& each : burst) {
      if (dice.one_in(2000)) each.notify();  // the doorbell then holds it through the trim
      dice.one_in(2000) ? live.push_back(each) : (each.cancel(), stale.push_back(each));
    }
    loop.trim();
    for (const std::vector<rondo::notifier>* all : {&stale, &live})
      for (const rondo::notifier& each : *all) each.notify();
    loop.step();
    ASSERT_EQ(std::exchange(heard, 0), live.size());
  }
  EXPECT_FALSE(live.empty());
}

}  // namespace
