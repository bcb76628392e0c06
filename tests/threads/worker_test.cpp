#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <latch>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>

#include <gtest/gtest.h>

#include <rondo/worker.hpp>

#include "tests/support/build.hpp"
#include "tests/support/loops.hpp"
#include "tests/support/no_threads.hpp"

namespace {

using namespace std::chrono_literals;
namespace event = rondo::event;
using rondo::errc;
using rondo::loop_ref;
using rondo::promise;

using port = rondo::port<int>;
using worker = rondo::worker<int>;

// Each type of body is compiled with a whole thread, so the tests share two.
using plain_body = std::function<void(loop_ref, port)>;
using coroutine_body = std::function<promise<int>(loop_ref, port)>;

struct quiet_policy : rondo::default_policy {
  static void report(const rondo::error& what) { support::last_report = what; }
};

void echo(loop_ref /*loop*/, port parent) {
  parent.on<event::message>([parent](int value) { parent.send(value); });
}

void send_three(loop_ref /*loop*/, port parent) {
  for (int value = 1; value <= 3; ++value) parent.send(value);
}

void fail_after_one(loop_ref loop, port parent) {
  parent.send(1);
  loop.set_immediate([loop] { loop.fail(errc::too_long); });
}

worker start_in(loop_ref loop, plain_body body, rondo::worker_options options = {}) {
  return rondo::start_worker<int>(loop, std::move(body), options).value();
}

struct Worker : support::loop_test<quiet_policy> {
  worker start(plain_body body, rondo::worker_options options = {}) {
    return start_in(loop, std::move(body), options);
  }
  worker start_coroutine(coroutine_body body, rondo::worker_options options = {}) {
    return rondo::start_worker<int>(loop_ref{loop}, std::move(body), options).value();
  }

  void note(int value) { seen.add(std::to_string(value)); }
  rondo::listener hear_messages(worker from) {
    return from.on<event::message>([this](int value) { note(value); });
  }
  void hear_exit(worker from) {
    from.on<event::exit>([this](const event::exit& last) { seen.add("exit:" + std::to_string(last.code)); });
  }
  worker hear_all(worker from) {
    hear_messages(from);
    hear_exit(from);
    from.on<event::drain>(seen.says("drain"));
    from.on<event::error>(
        [this](const rondo::error& why) { seen.add(why == errc::too_long ? "error" : "?"); });
    return from;
  }

  std::string run() {
    loop.run();
    return seen.take();
  }
};

TEST_F(Worker, OneThatPostsAndEndsAtOnceIsHeardInOrderBeforeItsOneExit) {
  for (int round = 0; round < support::scaled(1000); ++round) {
    hear_all(start(send_three)).on<event::end>(seen.says("end"));
    ASSERT_EQ(run(), "1 2 3 end exit:0");
  }
}

TEST_F(Worker, MessagesAndTheExitWaitForTheFirstListener) {
  const worker done = start(send_three);
  EXPECT_EQ(run(), "");
  done.once<event::message>(seen.says("once"));
  EXPECT_EQ(run(), "once");
  hear_all(done);
  EXPECT_EQ(run(), "2 3 exit:0");
  EXPECT_FALSE(done.active());
}

TEST_F(Worker, MessagesThatNobodyAsksForDoNotHoldBackTheExitAndAreKeptUntilAStop) {
  const worker done = start(send_three);
  run();
  hear_exit(done);
  EXPECT_EQ(run(), "exit:0");
  done.once<event::message>([&](int value) { note(value), done.stop(); });
  EXPECT_EQ(run(), "1");
  EXPECT_FALSE(done.active());
}

TEST_F(Worker, EachMessageIsACallbackOfItsOwnInThePollPhaseAndALapTakesOnlySoMany) {
  const worker done = start([](loop_ref, port parent) {
    for (int value = 0; value < 1500; ++value) parent.send(value);
  });
  run();
  int messages = 0;
  int microtasks = 0;
  done.on<event::message>([&] {
    EXPECT_EQ(loop.current_phase(), "poll");
    EXPECT_EQ(messages++, microtasks);
    loop.queue_microtask([&] { ++microtasks; });
  });
  loop.step();
  EXPECT_EQ(messages, 1024);
  loop.step();
  EXPECT_EQ(messages, 1500);
}

TEST_F(Worker, ACongestedSendLosesNothingAndIsFollowedByOneDrain) {
  std::latch filled{1};
  const worker slow = start(
      [&](loop_ref, port parent) {
        filled.wait();
        parent.on<event::message>([parent, next = 0](int value) mutable {
          EXPECT_EQ(value, next++);
          if (value == 999) parent.send(next);
        });
      },
      {.high_water_mark = 3});
  hear_exit(slow);
  slow.on<event::drain>([&] { seen.add("drain"), slow.end(); });
  for (int value = 0; value < 1000; ++value) {
    const rondo::channel_result sent = slow.send(value);
    EXPECT_EQ(static_cast<bool>(sent), value < 2);
    EXPECT_EQ(sent.congested(), value >= 2);
  }
  const auto count = slow.receive();
  count.then([](std::optional<int> heard) { EXPECT_EQ(heard, 1000); });
  filled.count_down();
  EXPECT_EQ(run(), "drain exit:0");
  EXPECT_TRUE(count.is_fulfilled());
}

TEST_F(Worker, AWaitForRoomIsRejectedIfTheWorkerEndsAndFulfilledAfterOurOwnEnd) {
  std::latch sent{1};
  const worker deaf = start([&](loop_ref, port) { sent.wait(); }, {.high_water_mark = 1});
  deaf.send(1).awaited().catch_error(
      [&](const rondo::error& why) { seen.add(why == errc::closed ? "closed" : "?"); });
  sent.count_down();
  EXPECT_EQ(run(), "closed");

  const coroutine_body last_word = [](loop_ref, port parent) -> promise<int> {
    const rondo::channel_result last = parent.send(1);
    parent.end();
    co_await last;
    co_return parent.send(2).closed() ? 5 : 6;
  };
  hear_all(start_coroutine(last_word, {.high_water_mark = 1}));
  EXPECT_EQ(run(), "1 exit:5");
}

#ifdef __SANITIZE_ADDRESS__  // which is slow, and finds no races
constexpr int flood = support::scaled(1'000'000);
#else
constexpr int flood = 1'000'000;
#endif

/// Sends the numbers below `flood` as fast as back-pressure lets it, and expects the same of the other side.
template <class Side>
void exchange_floods(Side side, int& heard) {
  side.template on<event::message>([&heard](int value) { heard += value == heard ? 1 : flood; });
  const auto pump = [side, next = std::make_shared<int>(0)] {
    for (bool room = true; room && *next < flood; ++*next) room = static_cast<bool>(side.send(*next));
    if (*next == flood) side.end();
  };
  side.template on<event::drain>(pump);
  pump();
}

// No timer runs in these two, so a lost wake-up hangs.
TEST_F(Worker, AMillionMessagesGoEachWayAtOnce) {
  int heard_here = 0;
  int heard_there = 0;
  exchange_floods(start([&](loop_ref, port parent) { exchange_floods(parent, heard_there); }), heard_here);
  run();
  EXPECT_EQ(heard_here, flood);
  EXPECT_EQ(heard_there, flood);
}

TEST_F(Worker, CoroutinesWithNoSlackLoseNoWakeUp) {
  const coroutine_body answer = [](loop_ref, port parent) -> promise<int> {
    while (const std::optional<int> value = co_await parent.receive()) co_await parent.send(*value + 1);
    co_return 7;
  };
  const auto ask = [](loop_ref, worker other) -> promise<int> {
    for (int value = 0; value < support::scaled(20'000); ++value) {
      co_await other.send(value);
      const std::optional<int> reply = co_await other.receive();
      if (reply != value + 1) co_return -1;
    }
    other.end();
    co_return co_await other.exited();
  };
  EXPECT_EQ(loop.run(ask(loop, start_coroutine(answer, {.high_water_mark = 1}))), 7);
}

TEST_F(Worker, ASlowReaderGetsEveryMessageBeforeTheExitAndACancelledReceiveLosesNone) {
  const worker done = start(send_three);
  hear_exit(done);
  done.receive().cancel();
  const auto read = [&](loop_ref home) -> promise<void> {
    while (const std::optional<int> value = co_await done.receive()) {
      note(*value);
      co_await rondo::sleep(home, 1ms);
    }
  };
  loop.run(read(loop));
  EXPECT_EQ(seen.take(), "1 2 3 exit:0");
}

TEST_F(Worker, ItsSideKeepsItsLoopAliveOnlyWhileItListens) {
  hear_all(start([](loop_ref, port parent) { parent.once<event::message>([] {}); })).send(1);
  EXPECT_EQ(run(), "exit:0");
  hear_all(start([](loop_ref own, port parent) {
    own.set_immediate([id = parent.on<event::message>([] {})] { id.cancel(); });
  }));
  EXPECT_EQ(run(), "exit:0");
  hear_all(start([](loop_ref own, port parent) { echo(own, parent.unref()); }));
  EXPECT_EQ(run(), "exit:0");
}

TEST_F(Worker, AnUnrefdOneLetsTheParentEndAndStopEndsItWithCode1) {
  const worker idle = hear_all(start(echo)).unref();
  EXPECT_FALSE(idle.has_ref());
  EXPECT_EQ(run(), "");
  idle.ref().send(4);
  idle.once<event::message>([&] {
    idle.stop();
    EXPECT_TRUE(idle.send(5).closed());
  });
  EXPECT_EQ(run(), "4 exit:1");
}

TEST_F(Worker, AnUnrefdOneThatFloodsIsHeardOnlyWhileSomethingElseKeepsTheLoopAlive) {
  std::latch ahead{1};
  const worker filled = start([&ahead](loop_ref, port parent) {
                          for (int value = 0; value < 10'000; ++value) parent.send(value);
                          parent.on<event::message>([] {});
                          ahead.count_down();
                        }).unref();
  int heard = 0;
  filled.on<event::message>([&](int value) { EXPECT_EQ(value, heard++); });
  ahead.wait();
  run();
  ASSERT_LE(heard, 2048);
  const rondo::notifier alive = loop.notifier([] {});
  filled.on<event::message>([&] { return heard == 10'000 && alive.cancel(); });
  run();
  EXPECT_EQ(heard, 10'000);
}

TEST_F(Worker, StopReachesALongCallbackAndACoroutineThatOnlySends) {
  const worker busy = hear_all(start([](loop_ref, port parent) {
    while (!parent.stop_requested()) std::this_thread::yield();
    parent.send(9);
  }));
  busy.stop();
  EXPECT_EQ(run(), "9 exit:1");

  const coroutine_body chatter = [](loop_ref, port parent) -> promise<int> {
    for (;;) co_await parent.send(0);
  };
  const worker endless = start_coroutine(chatter, {.high_water_mark = SIZE_MAX});
  endless.once<event::message>([&] { endless.stop(); });
  hear_exit(endless);
  EXPECT_EQ(run(), "exit:1");
}

TEST_F(Worker, AFailureComesAfterTheMessagesAndIsUncaughtIfNobodyListens) {
  hear_all(start(fail_after_one));
  EXPECT_EQ(run(), "1 error exit:1");

  hear_exit(start(fail_after_one));
  support::expect_failure(errc::too_long, [&] { loop.run(); });
  EXPECT_EQ(run(), "exit:1");

  const coroutine_body reject = [](loop_ref, port) -> promise<int> { co_return errc::too_long; };
  const worker awaited = start_coroutine(reject);
  const auto note_error = [&](const rondo::error& why) {
    seen.add(why == errc::too_long ? "rejected" : "?");
  };
  awaited.receive().catch_error(note_error);
  awaited.exited().catch_error(note_error);
  EXPECT_EQ(run(), "rejected rejected");
}

#if RONDO_EXCEPTIONS
TEST_F(Worker, AnExceptionCrossesAsItIsAndOneFromAListenerLosesNoMessage) {
  start([](loop_ref, port) { throw std::out_of_range{"far"}; });
  EXPECT_THROW(loop.run(), std::out_of_range);

  hear_all(start(send_three)).once<event::message>([] { throw std::out_of_range{"near"}; });
  EXPECT_THROW(loop.run(), std::out_of_range);
  EXPECT_EQ(run(), "1 2 3 exit:0");
}
#endif

TEST_F(Worker, DestroyingItsScopeOrLoopStopsAndJoinsItAndTheWorkersItStarted) {
  const auto nested = [&] {
    return plain_body{[&](loop_ref own, port parent) {
      const worker inner = start_in(own, [&](loop_ref innermost, port outer) {
        innermost.set_interval(1h, counted.callback());
        send_three(innermost, outer);
      });
      inner.on<event::message>([parent](int value) { parent.send(value); });
    }};
  };
  std::optional<rondo::scope> owner{loop};
  const worker owned = hear_all(rondo::start_worker<int>(*owner, nested()).value());
  const promise<int> code = owned.exited();
  owned.on<event::message>([&] {
    EXPECT_EQ(counted.alive(), 1);
    owner.reset();
    EXPECT_EQ(counted.alive(), 0);
  });
  EXPECT_EQ(run(), "1");
  EXPECT_TRUE(code.is_rejected());

  {
    decltype(loop) brief;
    start_in(brief, nested()).on<event::message>([&] { brief.stop(); });
    brief.run();
    EXPECT_EQ(counted.alive(), 1);
  }
  EXPECT_EQ(counted.alive(), 0);
}

TEST_F(Worker, OneThatIsSlowToEndDoesNotBlockTheParent) {
  // Static, as MinGW's GCC frees the captures of a thread's own object before it destroys that.
  static std::atomic<int> stage;
  stage = 0;
  hear_all(start([](loop_ref, port) {
    thread_local const rondo::detail::on_exit slow{[] { stage = 1, stage.notify_all(), stage.wait(1); }};
  }));
  stage.wait(0);
  loop.set_immediate([&] { seen.add("ran"), stage = 2, stage.notify_all(); });
  EXPECT_EQ(run(), "ran exit:0");
}

TEST_F(Worker, AStaleHandleIsHarmless) {
  const worker stale = start([](loop_ref, port) {});
  for (int each = 0; each < 100; ++each) hear_messages(stale);
  const rondo::listener id = hear_messages(stale);
  const promise<event::exit> over = rondo::once<event::exit>(loop, stale);
  run();
  EXPECT_TRUE(over.is_fulfilled());
  loop.trim();
  const worker other = hear_all(start(echo));
  EXPECT_FALSE(id.active() || id.cancel() || other.off(id));
  for (const worker& each : {stale, worker{}}) {
    each.stop(), each.end(), each.unref();
    EXPECT_TRUE(each.send(1).closed());
    EXPECT_FALSE(hear_messages(each) || each.off(id) || each.has_ref() || each.active());
  }
  EXPECT_TRUE(stale.receive().is_fulfilled());
  stale.exited().catch_error(seen.says("closed"));
  other.send(2), other.end();
  EXPECT_EQ(run(), "closed 2 exit:0");
}

TEST_F(Worker, AWorkerThatCannotStartIsAnErrorAndLeavesNothing) {
  const auto refusal = [&](rondo::worker_options options) {
    const auto held = std::make_shared<int>();
    const auto started =
        rondo::start_worker<int>(loop_ref{loop}, plain_body{[held](loop_ref, port) {}}, options);
    EXPECT_EQ(held.use_count(), 1);
    EXPECT_EQ(run(), "");
    return started ? "started" : started.error().message();
  };
  EXPECT_EQ(refusal({.high_water_mark = 0}), "start a worker: high_water_mark is zero");
#ifdef __GLIBC__
  const support::no_threads none;
  EXPECT_EQ(refusal({}), "start a worker: Resource temporarily unavailable");
#endif
}

struct small_policy : rondo::default_policy {
  using queues = rondo::fixed<8, 32, 8192>;
  using poller = rondo::no_poller;
  using pool = rondo::no_pool;
};

TEST_F(Worker, AFullFixedParentRefusesOne) {
  rondo::basic_loop<small_policy> full;
  while (full.set_immediate([] {})) {
  }
  EXPECT_EQ(support::error_of(rondo::start_worker<int>(loop_ref{full}, plain_body{echo})), errc::no_room);
}

TEST_F(Worker, ValuesOfAnyKindTravelBetweenLoopsWithNoPollerAndAreDestroyedOnce) {
  using token = decltype(counted.large_callback());  // move-only, large and over-aligned
  using small_loop = rondo::basic_loop<small_policy>;
  const auto body = [](small_loop&, rondo::port<token, std::string> parent) {
    parent.once<event::message>([parent](token&& first) {
      first();
      parent.send(std::string(40, 'x'));
    });
  };
  small_loop small;
  rondo::scope owner{small};
  const auto other = rondo::start_worker<token, std::string, small_policy>(owner, body).value();
  for (int count = 0; count < 300; ++count) other.send(counted.large_callback());
  for (int count = 0; count < 2; ++count)
    other.on<event::message>(
        [&](std::string text) { note(static_cast<int>(std::exchange(text, {}).size())); });
  small.run();
  EXPECT_EQ(seen.take(), "40 40");
  EXPECT_EQ(counted.calls(), 1);
  EXPECT_EQ(counted.alive(), 0);
}

}  // namespace
