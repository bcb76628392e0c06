#include <chrono>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <thread>
#include <utility>

#include <gtest/gtest.h>

#include "tests/async/helpers.hpp"

namespace {

using namespace std::chrono_literals;
using namespace support;
using rondo::completion;
using rondo::errc;
using rondo::loop_ref;
using rondo::promise;
using rondo::resolved;
using rondo::result;

struct Coroutine : loop_test<> {
  rondo::scope tasks{loop};
};

promise<> greet(virtual_loop& loop, trace& seen) {
  seen.add("before");
  co_await resolved(loop);
  seen.add("after");
}

TEST_F(Coroutine, RunsInsideItsCallUntilItsFirstAwait) {
  greet(loop, seen);
  seen.add("caller");
  loop.run();
  EXPECT_EQ(seen.take(), "before caller after");
}

struct counter {
  [[nodiscard]] loop_ref get_loop() const { return loop; }
  promise<int> add(int more) { co_return count += co_await after(loop, 1ms, more); }
  [[nodiscard]] promise<int> read() const { co_return count; }

  loop_ref loop;
  int count = 1;
};

TEST_F(Coroutine, AMemberFunctionTakesTheLoopOfItsObject) {
  counter object{loop};
  EXPECT_EQ(outcome_of(loop, object.add(2)).value(), 3);
  EXPECT_EQ(outcome_of(loop, object.read()).value(), 3);
}

TEST_F(Coroutine, SpawnKeepsALambdasCapturesUntilItHasFinished) {
  tasks.spawn([capture = counted.callback()](rondo::scope& own) -> promise<> {
    co_await rondo::sleep(own, 1ms);
    capture();
  });
  EXPECT_EQ(counted.alive(), 1);
  loop.run();
  EXPECT_EQ(counted.calls(), 1);
  EXPECT_EQ(counted.alive(), 0);
  EXPECT_TRUE(tasks.empty());
}

TEST_F(Coroutine, SpawnPassesArgumentsOnAndDoesNotHandleARejection) {
  const auto twice = [](int number, loop_ref) mutable -> promise<int> { co_return 2 * number; };
  EXPECT_EQ(outcome_of(loop, tasks.spawn(twice, 4, loop)).value(), 8);
  tasks.spawn(fails_after, loop, 1ms, broken);
  expect_failure(broken, [&] { return loop.run(); });
}

template <class Returned>
promise<int> returning(loop_ref /*loop*/, Returned returned) {
  co_return returned;
}

TEST_F(Coroutine, ReturnsAValueAnErrorAResultOrAPromise) {
  EXPECT_EQ(outcome_of(loop, returning(loop, result<int>{1})).value(), 1);
  EXPECT_EQ(outcome_of(loop, returning(loop, after(loop, 1ms, 2))).value(), 2);
  EXPECT_EQ(rejection_of(loop, returning(loop, std::errc::broken_pipe)), broken);
  EXPECT_EQ(rejection_of(loop, returning(loop, result<int>{refused})), refused);
  EXPECT_EQ(rejection_of(loop, returning(loop, promise<int>{})), errc::empty_promise);
}

TEST_F(Coroutine, AnAwaitedRejectionLeavesItAndDestroysItsLocals) {
  const promise<> script = tasks.spawn([&](loop_ref) -> promise<> {
    const auto local = last_word(seen, "local");
    co_await fails_after(loop, 1ms);
    seen.add("wrong");
  });
  EXPECT_EQ(rejection_of(loop, script), refused);
  EXPECT_EQ(seen.take(), "local");
}

#if RONDO_EXCEPTIONS
TEST_F(Coroutine, AnExceptionCrossesAnAwaitWithItsType) {
  const auto thrower = [](loop_ref) -> promise<> {
    throw std::out_of_range{"too far"};
    co_return;
  };
  tasks.spawn([&](loop_ref) -> promise<> {
    try {
      co_await thrower(loop);
    } catch (const std::out_of_range& caught) {
      seen.add(caught.what());
    }
  });
  loop.run();
  EXPECT_EQ(seen.take(), "too far");
}

/// Returns `first`, but a local's destructor throws. Catches that, sleeps, and returns `second`.
promise<std::shared_ptr<int>> returns_twice(loop_ref loop, auto first, auto second) {
  struct throws_at_the_end {
    ~throws_at_the_end() noexcept(false) { throw std::out_of_range{"too late"}; }
  };
  try {
    const throws_at_the_end local;
    co_return std::move(first);
  } catch (const std::out_of_range&) {  // NOLINT(bugprone-empty-catch)
  }
  co_await rondo::sleep(loop, 1ms);
  co_return second;
}

TEST_F(Coroutine, AReturnThatADestructorBreaksOffIsForgotten) {
  const auto lost = std::make_shared<int>(1);
  const auto kept = std::make_shared<int>(2);
  const auto begin_with = [&](auto first) {
    EXPECT_EQ(outcome_of(loop, returns_twice(loop, first, kept)).value(), kept);
    EXPECT_EQ(rejection_of(loop, returns_twice(loop, first, broken)), broken);
    EXPECT_TRUE(returns_twice(loop, first, kept).cancel());
  };
  begin_with(lost);
  begin_with(resolved(loop, lost));
  begin_with(refused.because("it has context to free"));
  EXPECT_EQ(lost.use_count(), 1);
}
#endif

/// Awaits a settled promise `times` times, and calls `each` with the count after each.
promise<> spin(loop_ref loop, int times, auto each) {
  const promise<> ready = resolved(loop);
  for (int count = 1; count <= times; ++count) {
    co_await ready;
    each(count);
  }
}

TEST_F(Coroutine, AwaitsOfSettledPromisesTakeTurnsWithOtherMicrotasksButNotWithTicks) {
  spin(loop, 4, [&](int count) {
    seen.add(std::to_string(count));
    if (count == 1) loop.next_tick(seen.says("T"));
    if (count == 2) loop.queue_microtask(seen.says("M"));
  });
  loop.run();
  EXPECT_EQ(seen.take(), "1 2 M 3 4 T");
}

TEST_F(Coroutine, StopInterruptsAwaitsOfSettledPromises) {
  int reached = 0;
  spin(loop, 100, [&](int count) {
    reached = count;
    if (count == 10) loop.stop();
  });
  loop.run();
  EXPECT_EQ(reached, 10);
  loop.run();
  EXPECT_EQ(reached, 100);
}

TEST_F(Coroutine, ABudgetInterruptsAwaitsOfSettledPromises) {
  int reached = 0;
  spin(loop, 100, [&](int count) {
    reached = count;
    loop.clock().skip(1ms);
  });
  EXPECT_FALSE(loop.step(10ms).lap_finished);
  EXPECT_EQ(reached, 10);
}

TEST_F(Coroutine, CancellationInterruptsAwaitsOfSettledPromises) {
  int reached = 0;
  tasks.adopt(spin(loop, 100, [&](int count) {
    reached = count;
    if (count == 10) tasks.cancel();
  }));
  loop.run();
  EXPECT_EQ(reached, 10);
}

using Wait = Coroutine;

TEST_F(Wait, ResumesInThePhaseAndAtTheTimeThatItNames) {
  tasks.spawn([&](rondo::scope& own) -> promise<> {
    co_await rondo::next_immediate(own);
    seen.add(loop.current_phase());
    co_await rondo::next_phase<rondo::phase::prepare>(loop);
    seen.add(loop.current_phase());
    co_await rondo::sleep(loop, 1500us);
    seen.add(loop.current_phase());
    co_await rondo::sleep_until(loop, loop.now() + 1ms);
  });
  loop.run();
  EXPECT_EQ(seen.take(), "check prepare timers");
  EXPECT_EQ(elapsed(loop), 2500us);
}

using source = rondo::emitter<std::string, rondo::error>;

TEST_F(Wait, OnceGivesTheNextEventOrErrorAndThenListensNoMore) {
  source events;
  const promise<std::string> first = rondo::once<std::string>(loop, events);
  events.emit(std::string{"first"});
  EXPECT_FALSE(events.emit(std::string{"second"}));
  EXPECT_EQ(outcome_of(loop, first).value(), "first");

  const promise<std::string> failed = rondo::once<std::string>(loop, events);
  const promise<rondo::error> expected = rondo::once<rondo::error>(loop, events);
  events.emit(refused);
  EXPECT_EQ(rejection_of(loop, failed), refused);
  EXPECT_EQ(outcome_of(loop, expected).value(), refused);
  EXPECT_EQ(events.listener_count<std::string>() + events.listener_count<rondo::error>(), 0U);
}

TEST_F(Wait, OnceIsCancelledWithItsEmitterAndRemovesItsListenersWhenCancelled) {
  auto events = std::make_unique<source>();
  rondo::once<std::string>(loop, *events).cancel();
  EXPECT_EQ(events->listener_count<std::string>() + events->listener_count<rondo::error>(), 0U);
  const promise<std::string> orphan = rondo::once<std::string>(loop, *events);
  events.reset();
  EXPECT_EQ(rejection_of(loop, orphan), errc::cancelled);
}

TEST_F(Wait, WithTimeoutCancelsWhicheverSideLoses) {
  EXPECT_EQ(outcome_of(loop, rondo::with_timeout(loop, after(loop, 1ms, 5), 1h)).value(), 5);
  EXPECT_EQ(rejection_of(loop, rondo::with_timeout(loop, fails_after(loop, 1ms), 1h)), refused);
  const promise<int> slow = rondo::with_timeout(loop, after(loop, 1h, 5), 1ms);
  EXPECT_EQ(rejection_of(loop, slow), std::errc::timed_out);
  EXPECT_EQ(elapsed(loop), 3ms);
}

TEST_F(Wait, WithTimeoutLeavesAPromiseThatIsHeldElsewhere) {
  const promise<int> held = after(loop, 1h, 5);
  EXPECT_EQ(rejection_of(loop, rondo::with_timeout(loop, held, 1ms)), std::errc::timed_out);
  EXPECT_TRUE(held.is_fulfilled());
}

TEST_F(Wait, WithTimeoutExpiresOnAPromiseThatCanNeverSettle) {
  const promise<> never = rondo::deferred<>{loop}.promise();
  EXPECT_EQ(rejection_of(loop, rondo::with_timeout(loop, never, 1ms)), std::errc::timed_out);
}

using Styles = loop_test<>;

result<std::size_t> length_sync(std::string_view text) {
  if (text.empty()) return refused;
  return text.find_first_not_of('x');
}
constexpr rondo::styles<length_sync> length;

TEST_F(Styles, OneFunctionGivesAllThreeAndTheArgumentsAreCopied) {
  EXPECT_EQ(length.sync("xx.").value(), 2U);
  std::string text = "xxx.";
  length(loop, text, [&](result<std::size_t> found) { seen.add(std::to_string(found.value())); });
  const promise<std::size_t> promised = length(loop, text);
  text.assign(100, '.');
  EXPECT_EQ(outcome_of(loop, promised).value(), 3U);
  EXPECT_EQ(seen.take(), "3");
  EXPECT_EQ(rejection_of(loop, length(loop, "")), refused);
}

TEST_F(Styles, QueueWorkWithoutACallbackGivesAPromise) {
  const auto worker =
      loop.queue_work([] { return std::make_unique<std::thread::id>(std::this_thread::get_id()); });
  EXPECT_NE(*outcome_of(loop, worker).value(), std::this_thread::get_id());
}

TEST_F(Styles, TheFirstCallOfACompletionSettlesItsPromise) {
  const promise<int> wrapped = rondo::from_callback<int>(loop, [&](const completion<int>& done) {
    loop.set_timeout(2ms, [done] { done(refused); });
    loop.set_timeout(1ms, [done] { done(1); });
  });
  EXPECT_EQ(outcome_of(loop, wrapped).value(), 1);
}

TEST_F(Styles, DroppingAnUncalledCompletionRejectsWithCancelled) {
  std::optional<completion<>> kept;
  const promise<> wrapped = rondo::from_callback(loop, [&](const completion<>& done) { kept = done; });
  EXPECT_TRUE(wrapped.is_pending());
  kept.reset();
  EXPECT_EQ(rejection_of(loop, wrapped), errc::cancelled);
}

TEST_F(Styles, WhatTheWrappedCallReturnsIsCancelledWithThePromiseOrSaysThatItRefused) {
  const auto arm = [&](completion<> done) { return loop.set_timeout(1h, std::move(done)); };
  EXPECT_TRUE(rondo::from_callback(loop, arm).cancel());
  EXPECT_FALSE(loop.alive());
  const auto refuse = [](const completion<>&) { return rondo::timer{}; };
  EXPECT_EQ(rejection_of(loop, rondo::from_callback(loop, refuse)), errc::no_room);
}

}  // namespace
