#include <chrono>
#include <latch>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <gtest/gtest.h>

#include "tests/async/helpers.hpp"

namespace {

using namespace std::chrono_literals;
using namespace support;
using rondo::errc;
using rondo::loop_ref;
using rondo::promise;
using rondo::scope;

/// A coroutine that awaits what `inner` returns. It says `name` when its frame goes, and "resumed" if it is.
template <class Home>
promise<> awaiting(Home& /*home*/, trace& seen, const char* name, auto inner) {
  const auto local = last_word(seen, name);
  (void)co_await inner().settled();
  seen.add("resumed");
}

template <class Policy = virtual_policy>
struct frames_test : testing::Test {
  promise<> frame(const char* name, auto inner) { return awaiting(*loop, seen, name, inner); }
  promise<> sleeper(const char* name) { return frame(name, nap()); }
  auto nap() {
    return [this] { return rondo::sleep(*loop, 1h); };
  }

  /// What is said from now until the loop is dry.
  std::string rest() { return loop->run(), seen.take(); }

  trace seen;
  std::unique_ptr<rondo::basic_loop<Policy>> loop = std::make_unique<rondo::basic_loop<Policy>>();
  std::unique_ptr<scope> owner = std::make_unique<scope>(*loop);
};

using Cancel = frames_test<>;

TEST_F(Cancel, EndsTheInnermostFrameFirstAndFreesItsTimerAtOnce) {
  const promise<> outer = frame("outer", [&] { return frame("middle", [&] { return sleeper("inner"); }); });
  EXPECT_TRUE(outer.cancel());
  EXPECT_EQ(seen.take(), "inner middle outer");
  EXPECT_FALSE(loop->alive());
  EXPECT_FALSE(outer.cancel());
  EXPECT_EQ(rejection_of(*loop, outer), errc::cancelled);
}

TEST_F(Cancel, OfAnyOneWaiterLeavesTheOthersInOrder) {
  for (const auto& [gone, left] : {std::pair{0U, "b c"}, {1U, "a c"}, {2U, "a b"}}) {
    const promise<> shared = rondo::sleep(*loop, 1ms);
    const std::vector waiters{shared.then(seen.says("a")), shared.then(seen.says("b")),
                              shared.then(seen.says("c"))};
    waiters[gone].cancel();
    EXPECT_EQ(rest(), left);
  }
}

TEST_F(Cancel, IsARejectionToThoseWhoAwaitIt) {
  const promise<> inner = sleeper("inner");
  frame("outer", [&] { return promise<>{inner}; });
  inner.cancel();
  EXPECT_EQ(rest(), "inner resumed outer");
}

TEST_F(Cancel, SpreadsThroughHandlersCombinatorsAndTimeouts) {
  frame("outer", [&] {
    const promise<> first = sleeper("a").then(seen.says("wrong")).finally(seen.says("wrong"));
    return rondo::all(first, rondo::with_timeout(*loop, sleeper("b"), 1min));
  }).cancel();
  EXPECT_EQ(seen.take(), "b a outer");
  EXPECT_FALSE(loop->alive());
}

TEST_F(Cancel, ATimeoutEndsWithTheScopeOfItsTimer) {
  const promise<> limited = rondo::with_timeout(*owner, sleeper("inner"), 1min);
  owner.reset();
  EXPECT_EQ(seen.take(), "inner");
  EXPECT_EQ(support::rejection_of(*loop, limited), rondo::errc::cancelled);
}

TEST_F(Cancel, SpreadsToAPromiseThatOnlyTheFrameHolds) {
  owner
      ->spawn([&](loop_ref) -> promise<> {
        const promise<> inner = sleeper("inner");
        const auto local = last_word(seen, "outer");
        co_await inner;
      })
      .cancel();
  EXPECT_EQ(seen.take(), "inner outer");
}

TEST_F(Cancel, ThatMustWaitForARunningFrameSparesWhatItsScopeStartsMeanwhile) {
  owner->spawn([&](loop_ref) -> promise<> {
    co_await rondo::sleep(*loop, 1ms);
    owner->cancel();
    co_await owner->spawn([&] { return sleeper("newer"); });
  });
  EXPECT_EQ(rest(), "resumed newer");
}

TEST_F(Cancel, ReachesTheLosersThatALargeRaceHasNotLetGoYet) {
  owner->spawn([&](loop_ref) -> promise<> {
    std::vector<promise<>> inputs(2000, rondo::resolved(*loop));
    inputs.insert(inputs.end(), 5, sleeper("loser"));
    const auto local = last_word(seen, "outer");
    co_await rondo::race(*loop, inputs);
    promise<> loser = std::move(inputs.back());
    inputs.clear();
    owner->cancel();
    co_await std::move(loser);
  });
  EXPECT_EQ(rest(), "loser outer");
  EXPECT_EQ(elapsed(*loop), 0ms);
}

TEST_F(Cancel, ReachesARangeThatWasMovedIntoACombinatorBeforeTheFrame) {
  owner
      ->spawn([&](loop_ref) -> promise<> {
        std::vector<promise<>> inner(1, sleeper("inner"));
        const auto local = last_word(seen, "outer");
        co_await rondo::all(*loop, std::move(inner));
      })
      .cancel();
  EXPECT_EQ(seen.take(), "inner outer");
}

TEST_F(Cancel, ReachesARangeThatTheFrameKeepsAfterTheFrame) {
  owner
      ->spawn([&](loop_ref) -> promise<> {
        const std::vector<promise<>> inner(1, sleeper("inner"));
        const auto local = last_word(seen, "outer");
        co_await rondo::all(*loop, inner);
      })
      .cancel();
  EXPECT_EQ(seen.take(), "outer inner");
}

TEST_F(Cancel, FromADestructorReachesWhatTheFirstCancellationHasSpared) {
  const promise<> shared = sleeper("shared");
  owner
      ->spawn([&](loop_ref) -> promise<> {
        const auto local = when_destroyed([&] { shared.cancel(); });
        co_await shared;
      })
      .cancel();
  EXPECT_EQ(seen.take(), "shared");
}

TEST_F(Cancel, SparesWhatAnotherHoldsOrAwaits) {
  promise<> shared = sleeper("shared");
  const auto share = [&] { return shared; };
  frame("first", share).cancel();
  const promise<> second = frame("second", share);
  const promise<> third = frame("third", share);
  shared.reset();
  second.cancel();
  EXPECT_EQ(seen.take(), "first second");
  third.cancel();
  EXPECT_EQ(seen.take(), "shared third");
}

TEST_F(Cancel, CountsAPromiseThatHasOnlyJustBeenResolvedWithAnotherAsAwaitingIt) {
  for (const bool follower_goes : {false, true}) {
    const rondo::deferred<> follower{*loop};
    promise<> shared = sleeper("shared");
    const promise<> derived = shared.then([] {});
    follower.resolve(std::exchange(shared, {}));
    (follower_goes ? follower.promise() : derived).cancel();
    EXPECT_EQ(rest(), "resumed shared") << follower_goes;
  }
}

TEST_F(Cancel, SpreadsToASpawnedCoroutineThatNothingElseAwaits) {
  const auto spawn = [&] { return owner->spawn([&] { return sleeper("inner"); }); };
  frame("outer", spawn).cancel();
  EXPECT_EQ(seen.take(), "inner outer");

  const promise<> limited = rondo::with_timeout(*loop, spawn(), 1ms);
  EXPECT_EQ(rejection_of(*loop, limited), std::errc::timed_out);
  EXPECT_EQ(seen.take(), "inner");
}

TEST_F(Cancel, AWaiterWhoseEventIsAlreadyQueuedIsNotResumed) {
  rondo::emitter<int> events;
  const promise<> waiter = frame("waiter", [&] { return rondo::once<int>(*loop, events); });
  events.emit(1);
  waiter.cancel();
  EXPECT_EQ(rest(), "waiter");
}

using ScopeOfPromises = frames_test<>;

TEST_F(ScopeOfPromises, DestroysItsCoroutinesNewestFirstHoweverTheyCameToIt) {
  awaiting(*owner, seen, "parameter", [&] { return sleeper("awaited"); });
  owner->spawn([this, capture = last_word(seen, "capture")] { return sleeper("spawned"); });
  const promise<> adopted = owner->adopt(sleeper("adopted"));
  owner.reset();
  EXPECT_EQ(seen.take(), "adopted spawned capture awaited parameter");
  EXPECT_FALSE(loop->alive());
  EXPECT_EQ(rejection_of(*loop, adopted), errc::cancelled);
}

struct entity {
  explicit entity(loop_ref loop) : tasks(loop) {}
  scope& get_loop() { return tasks; }

  promise<> patrol(int& all_steps) {
    for (;; all_steps = ++steps) co_await rondo::sleep(tasks, 1s);
  }

  int steps = 0;
  scope tasks;
};

TEST_F(ScopeOfPromises, AnEntityThatDiesWhileItsScriptSleepsIsNeverTouchedAgain) {
  int steps = 0;
  auto guard = std::make_unique<entity>(*loop);
  guard->patrol(steps);
  loop->set_timeout(2500ms, [&] { guard.reset(); });
  loop->run();
  EXPECT_EQ(steps, 2);
  EXPECT_EQ(elapsed(*loop), 2500ms);
}

TEST_F(ScopeOfPromises, ItsDestructionSparesAnotherScopesCoroutines) {
  scope other{*loop};
  awaiting(*owner, seen, "first", [&] { return awaiting(other, seen, "parameter", nap()); });
  awaiting(*owner, seen, "second", [&] { return other.spawn([&] { return sleeper("spawned"); }); });
  owner.reset();
  EXPECT_EQ(seen.take(), "second first");
  EXPECT_EQ(rest(), "resumed parameter resumed spawned");
}

TEST_F(ScopeOfPromises, ACoroutineThatEndsItsScopeSparesAnotherScopesCoroutinesToo) {
  scope other{*loop};
  owner->spawn([&](loop_ref) -> promise<> {
    co_await rondo::resolved(*loop);
    owner.reset();
    co_await awaiting(other, seen, "other", nap());
  });
  EXPECT_EQ(rest(), "resumed other");
}

TEST_F(ScopeOfPromises, OneThatIsALocalOfACancelledFrameSparesNothing) {
  owner->spawn([&](loop_ref) -> promise<> {
    scope nested{*loop};
    const auto local = last_word(seen, "outer");
    co_await awaiting(nested, seen, "inner", nap());
  });
  owner.reset();
  EXPECT_EQ(seen.take(), "inner outer");
}

TEST_F(ScopeOfPromises, AnAdoptedCoroutineEndsAfterThoseThatItSpawnedEarlier) {
  owner->adopt(frame("outer", [&] { return owner->spawn([&] { return sleeper("inner"); }); }));
  owner.reset();
  EXPECT_EQ(seen.take(), "inner outer");
}

TEST_F(ScopeOfPromises, ARunningCoroutineEndsAtItsNextSuspensionAndItsParentAfterIt) {
  for (const bool in_its_first_run : {false, true}) {
    const auto inner = [&](loop_ref) -> promise<> {
      const auto local = last_word(seen, "inner");
      if (!in_its_first_run) co_await rondo::resolved(*loop);
      owner.reset();
      seen.add("running");
      co_await rondo::sleep(*loop, 1h);
      seen.add("wrong");
    };
    owner = std::make_unique<scope>(*loop);
    owner->spawn(
        [&, capture = last_word(seen, "capture")] { return frame("outer", [&] { return inner(*loop); }); });
    EXPECT_EQ(rest(), "running inner outer capture") << in_its_first_run;
  }
}

struct PoolWork : frames_test<> {
  auto blocking_work() {
    return [this] { return loop->queue_work([this] { started.count_down(), released.wait(); }); };
  }

  std::latch started{1};
  std::latch released{1};
};

TEST_F(PoolWork, FramesThatAwaitItLiveUntilItHasReturned) {
  const auto both = [&] { return rondo::all(frame("worker", blocking_work()), sleeper("sleeper")); };
  const promise<> outer = owner->adopt(frame("outer", both));
  started.wait();
  owner.reset();
  loop->step();
  EXPECT_EQ(seen.take(), "sleeper");
  EXPECT_TRUE(outer.is_pending());
  released.count_down();
  EXPECT_EQ(rejection_of(*loop, outer), errc::cancelled);
  EXPECT_EQ(seen.take(), "worker outer");
}

TEST_F(PoolWork, ThatHasNotStartedIsWithdrawnAtOnce) {
  owner.reset();
  loop = std::make_unique<virtual_loop>(rondo::pool_size{1});
  blocking_work()();
  started.wait();
  frame("waiter", [&] { return loop->queue_work(seen.says("wrong")); }).cancel();
  EXPECT_EQ(seen.take(), "waiter");
  released.count_down();
  EXPECT_EQ(rest(), "");
}

TEST_F(PoolWork, ReturnsBeforeADyingLoopDestroysTheFrame) {
  const auto work = [&] {
    started.count_down();
    released.wait();
    seen.add("work");
  };
  frame("frame", [&] { return loop->queue_work(work); });
  started.wait();
  released.count_down();
  loop.reset();
  EXPECT_EQ(seen.take(), "work frame");
}

template <class Policy>
using DyingLoop = frames_test<Policy>;
using storages = testing::Types<virtual_policy, fixed_policy<64>>;
TYPED_TEST_SUITE(DyingLoop, storages, );

TYPED_TEST(DyingLoop, DestroysFramesNewestFirstAndResumesNone) {
  rondo::emitter<int> events;
  this->owner->spawn([this, &events, capture = last_word(this->seen, "capture")] {
    return this->frame("parent", [&] {
      this->frame("listener", [&] { return rondo::once<int>(*this->loop, events); });
      this->frame("queued", [&] { return rondo::resolved(*this->loop); });
      return this->nap()();
    });
  });
  this->loop.reset();
  EXPECT_EQ(this->seen.take(), "queued listener parent capture");
  EXPECT_EQ(events.listener_count<int>(), 0U);
}

TYPED_TEST(DyingLoop, KeepsThatOrderForAFrameThatHasOutlivedATimeout) {
  promise<> held;
  this->frame("parent", [&] {
    held = this->sleeper("child");
    return rondo::with_timeout(*this->loop, held, 1ms).catch_error(this->nap());
  });
  this->loop->run_for(2ms);
  this->loop.reset();
  EXPECT_EQ(this->seen.take(), "child parent");
}

TYPED_TEST(DyingLoop, LeavesPromisesDeferredsAndCompletionsEmpty) {
  const rondo::deferred<int> open{*this->loop};
  const auto valued = rondo::resolved(*this->loop, last_word(this->seen, "value"));
  std::optional<rondo::completion<>> done;
  const promise<> wrapped = rondo::from_callback(*this->loop, [&](const auto& given) { done = given; });
  this->loop.reset();
  EXPECT_EQ(this->seen.take(), "value");
  (*done)();
  EXPECT_FALSE(rondo::deferred<int>{open}.resolve(1));
  EXPECT_FALSE(open.promise().valid() || valued.valid() || wrapped.valid());
}

}  // namespace
