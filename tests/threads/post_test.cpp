#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <functional>
#include <latch>
#include <memory>
#include <thread>
#include <utility>
#include <vector>

#include <gtest/gtest.h>

#include "tests/support/allocations.hpp"
#include "tests/support/build.hpp"
#include "tests/support/loops.hpp"
#include "tests/support/signals.hpp"

namespace {

using support::scaled;
using support::virtual_loop;

constexpr std::size_t ring_size = 64;

/// The opposite of the default in each way that matters to a post. It never spins, so that every wait is a
/// sleep from which a wake-up could be lost.
struct ring_policy : support::fixed_policy<ring_size> {
  using poller = rondo::no_poller;
  using pool = rondo::no_pool;
  static constexpr std::chrono::nanoseconds spin{0};
};
using ring_loop = rondo::basic_loop<ring_policy>;

void post_until_accepted(const rondo::sender& to, const auto& callback) {
  while (!to.post(callback)) std::this_thread::yield();
}

template <class Policy>
struct Posting : support::loop_test<Policy> {
  static constexpr int rounds = scaled(Policy::queues::bounded ? 100'000 : 1'000'000);
};
using policies = testing::Types<support::virtual_policy, ring_policy>;
TYPED_TEST_SUITE(Posting, policies, );

TYPED_TEST(Posting, NoWakeUpIsLostBetweenTwoLoopsWithNoTimer) {
  rondo::basic_loop<TypeParam> distant;
  rondo::sender there = distant.sender();
  rondo::sender back = this->loop.sender();
  int answers = 0;
  const std::function<void()> on_answer = [&] {
    if (++answers < this->rounds)
      there.post([&] { back.post(std::cref(on_answer)); });
    else
      there = {}, this->loop.stop();
  };
  const std::jthread other{[&] { distant.run(); }};
  back.post(std::cref(on_answer));
  this->loop.run();
  EXPECT_EQ(answers, this->rounds);
}

TYPED_TEST(Posting, EachThreadsPostsKeepTheirOrder) {
  constexpr int each = scaled(200'000);
  std::array<int, 3> arrived{};
  std::vector<std::jthread> threads;
  threads.reserve(arrived.size());
  for (int& count : arrived)
    threads.emplace_back([&count, to = this->loop.sender()] {
      for (int number = 0; number < each; ++number)
        post_until_accepted(to, [&count, number] { count += count == number ? 1 : 0; });
    });
  this->loop.run();
  EXPECT_EQ(arrived, (std::array{each, each, each}));
}

TYPED_TEST(Posting, ToALoopThatIsNotRunningEachIsDeliveredInOrderOrRefused) {
  int accepted = 0;
  int arrived = 0;
  for (int number = 0; number < 100'000; ++number)
    accepted += this->loop.post([&arrived, number] { arrived += arrived == number ? 1 : 0; }) ? 1 : 0;
  this->loop.run();
  EXPECT_EQ(arrived, accepted);
  EXPECT_EQ(accepted, TypeParam::queues::bounded ? int{ring_size} : 100'000);
}

TYPED_TEST(Posting, ShortLivedThreadsGiveTheirMemoryBack) {
  constexpr int threads = scaled(10'000);
  const support::allocations heap;
  for (int started = 0; started < threads; ++started) {
    std::thread{[&] { EXPECT_TRUE(this->loop.post(this->counted.callback())); }}.join();
    if (started % 10 == 0) this->loop.step();
  }
  this->loop.run();
  EXPECT_EQ(this->counted.calls(), threads);
  EXPECT_LT(heap.kept(), 20);
}

TYPED_TEST(Posting, AThreadThatOutlivesManyLoopsKeepsNoMemoryForThem) {
  const support::allocations heap;
  for (int made = 0; made < 200; ++made) rondo::basic_loop<TypeParam>{}.sender().post([] {});
  EXPECT_LT(heap.kept(), 20);
}

TYPED_TEST(Posting, AThreadMayPostAsItEnds) {
  static decltype(this) test;  // for want of captures, which MinGW's GCC frees before it destroys them
  test = this;
  std::thread{[&] {
    // Made before the thread's first post, so it is destroyed after all that the post set up.
    thread_local const rondo::detail::on_exit last_words(
        [] { EXPECT_TRUE(test->loop.post(test->seen.says("last"))); });
    EXPECT_TRUE(this->loop.post(this->seen.says("first")));
  }}.join();
  this->loop.run();
  EXPECT_EQ(this->seen.take(), "first last");
}

TYPED_TEST(Posting, OnlyAFixedLoopRefusesALargeCallback) {
  const bool accepted = this->loop.sender().post(this->counted.large_callback());
  this->loop.run();
  EXPECT_NE(accepted, TypeParam::queues::bounded);
  EXPECT_EQ(this->counted.calls(), accepted ? 1 : 0);
  EXPECT_EQ(this->counted.alive(), 0);
}

TYPED_TEST(Posting, ASenderKeepsTheLoopAliveUntilItsLastCopyIsGone) {
  rondo::sender first = this->loop.sender();
  rondo::sender second = first;
  first = {};
  EXPECT_TRUE(this->loop.step());
  second = {};
  EXPECT_FALSE(this->loop.step());
}

TYPED_TEST(Posting, ASenderMayRaceWithTheDestructionOfItsLoop) {
  for (int round = 0; round < scaled(2000); ++round) {
    auto doomed = std::make_unique<rondo::basic_loop<TypeParam>>();
    std::latch posting{1};
    std::atomic<bool> gone{false};
    const std::jthread poster{[&, to = doomed->sender()] {
      posting.count_down();
      for (int posts = 0; posts < 1000 && !gone; ++posts) to.post(this->counted.callback());
      gone.wait(false);
      EXPECT_FALSE(to.post(this->counted.callback()));
    }};
    posting.wait();
    if (round % 2 == 0) doomed->step();
    doomed.reset();
    gone = true;
    gone.notify_one();
  }
  EXPECT_EQ(this->counted.alive(), 0);
}

TYPED_TEST(Posting, ANotifiersSignalsCoalesceAndNeverAllocate) {
  const rondo::notifier bell = this->loop.notifier(this->counted.callback());
  const support::allocations heap;
  for (int laps = 1; laps <= 2; ++laps) {
    for (int signals = 0; signals < 1000; ++signals) bell.notify();
    this->loop.step();
    EXPECT_TRUE(this->loop.step());
    EXPECT_EQ(this->counted.calls(), laps);
  }
  EXPECT_EQ(heap.made(), 0);
  bell.unref();
  EXPECT_FALSE(this->loop.alive());
}

TYPED_TEST(Posting, ANotifierRunsAfterTheLastSignalAndSeesWhatCameBefore) {
  std::atomic<int> progress{0};
  rondo::notifier bell;
  bell = this->loop.notifier([&] {
    if (progress.load(std::memory_order_relaxed) == this->rounds) bell.cancel();
  });
  const std::jthread signaller{[&] {
    while (progress.fetch_add(1, std::memory_order_relaxed) + 1 < this->rounds) bell.notify();
    bell.notify();
  }};
  this->loop.run();
  EXPECT_FALSE(bell.active());
}

TYPED_TEST(Posting, ASignalHandlerMayNotify) {
  static rondo::notifier bell;
  int heard = 0;
  bell = this->loop.notifier([&] {
    if (++heard == 20) bell.cancel();
  });
  const support::signal_storm storm{[](int) { bell.notify(); }};
  this->loop.run();
  EXPECT_EQ(heard, 20);
}

TYPED_TEST(Posting, ASignalThatRacesWithCancelNeverReachesTheNextNotifier) {
  for (int round = 0; round < scaled(2000); ++round) {
    const rondo::notifier old = this->loop.notifier([] {});
    std::latch signalling{1};
    std::jthread signaller{[&] {
      signalling.count_down();
      for (int signals = 0; signals < 1000; ++signals) old.notify();
    }};
    signalling.wait();
    old.cancel();
    const rondo::notifier next = this->loop.notifier(this->counted.callback());
    this->loop.step();
    signaller.join();
    this->loop.step();
    ASSERT_TRUE(next.cancel());
  }
  EXPECT_EQ(this->counted.calls(), 0);
}

TEST(GrowingLoop, ASignalThatRacesWithTrimNeverReachesALaterNotifier) {
  support::lifetimes counted;
  virtual_loop loop;
  std::vector<rondo::notifier> old(600);
  for (rondo::notifier& each : old) each = loop.notifier([] {});
  const std::jthread signaller{[&](const std::stop_token& asked) {
    while (!asked.stop_requested())
      for (const rondo::notifier& each : old) each.notify();
  }};
  std::vector<rondo::notifier> later = old;
  for (int round = 0; round < 30; ++round) {
    for (const rondo::notifier& each : later) each.cancel();
    loop.trim();
    for (rondo::notifier& each : later) each = loop.notifier(counted.callback());
    loop.step();
  }
  EXPECT_EQ(counted.calls(), 0);
}

TEST(GrowingLoop, ABudgetPausesWhileACrowdOfNotifiersIsCollected) {
  constexpr int crowd = 3000;
  support::lifetimes counted;
  auto loop = std::make_unique<virtual_loop>();
  std::vector<rondo::notifier> all;
  all.reserve(crowd);
  int next = 0;
  for (int made = 0; made < crowd; ++made)
    all.push_back(loop->notifier([&next, made] { EXPECT_EQ(next++, made); }));
  const auto signal_all_and_pause = [&] {
    for (const rondo::notifier& each : all) each.notify();
    loop->post(counted.callback());
    EXPECT_FALSE(loop->step(std::chrono::nanoseconds{0}).lap_finished);
  };
  signal_all_and_pause();
  EXPECT_EQ(next, 0);
  EXPECT_TRUE(loop->step().lap_finished);
  EXPECT_EQ(next, crowd);
  signal_all_and_pause();
  loop.reset();
  EXPECT_EQ(counted.calls(), 1);
  EXPECT_EQ(counted.alive(), 0);
}

TEST(GrowingLoop, APostMayPostThousandsWithoutBeingOverwritten) {
  support::lifetimes counted;
  virtual_loop loop;
  loop.post([&, own = counted.callback()] {
    for (int posts = 0; posts < 10'000; ++posts) loop.post(counted.callback());
    own();
  });
  loop.run();
  EXPECT_EQ(counted.calls(), 10'001);
  EXPECT_EQ(counted.alive(), 0);
}

TEST(FixedLoop, ARefusedCallbackIsLeftAsItWas) {
  support::lifetimes counted;
  ring_loop loop;
  while (loop.post([] {})) {
  }
  auto callback = counted.callback();
  EXPECT_FALSE(loop.post(std::move(callback)));
  EXPECT_EQ(counted.alive(), 1);
}

/// Waits in the middle of being copied into a post.
struct slow_to_copy {
  slow_to_copy(std::latch& copying, std::latch& go_on) : started(&copying), allowed(&go_on) {}
  slow_to_copy(const slow_to_copy& other) : started(other.started), allowed(other.allowed) {
    started->count_down();
    allowed->wait();
  }
  void operator()() const {}

  std::latch* started;
  std::latch* allowed;
};

using PostingToARing = support::loop_test<ring_policy>;

TEST_F(PostingToARing, APostBehindAnUnfinishedOneKeepsTheLoopAlive) {
  std::latch copying{1};
  std::latch go_on{1};
  const slow_to_copy slow{copying, go_on};
  const std::jthread other{[&] { EXPECT_TRUE(loop.post(slow)); }};
  copying.wait();
  EXPECT_TRUE(loop.post(seen.says("behind")));
  EXPECT_TRUE(loop.step());
  go_on.count_down();
  loop.run();
  EXPECT_EQ(seen.take(), "behind");
}

TEST(PostingFromAJob, IsRefusedOnceTheLoopIsBeingDestroyed) {
  std::latch running{1};
  bool refused = false;
  {
    virtual_loop loop;
    loop.queue_work([&, to = loop.sender()] {
      running.count_down();
      while (to.post([] {})) std::this_thread::yield();
      refused = true;
    });
    running.wait();
  }
  EXPECT_TRUE(refused);
}

TEST(PostingFromACopyConstructor, IsAnErrorThatSaysSo) {
  struct meddler {
    explicit meddler(virtual_loop& to) : loop(&to) {}
    meddler(const meddler& other) : loop(other.loop) {
      loop->post([] {});
    }
    void operator()() const {}
    virtual_loop* loop;
  };
  support::expect_fatal("while it was being copied", [] {
    virtual_loop loop;
    loop.post(meddler{loop});
  });
}

}  // namespace
