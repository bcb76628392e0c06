#include <chrono>
#include <cstdint>
#include <functional>
#include <string>

#include <gtest/gtest.h>

#include <rondo/fs.hpp>

#include "tests/support/allocations.hpp"
#include "tests/support/build.hpp"
#include "tests/support/dice.hpp"
#include "tests/support/loops.hpp"

namespace {

using namespace std::chrono_literals;
namespace phase = rondo::phase;

struct Order : support::loop_test<> {
  std::string run() {
    EXPECT_EQ(loop.run(), 0);
    return seen.take();
  }

  void after_a_read(std::function<void()> done) {
    rondo::fs::read_file(loop, "/dev/null", [done](const rondo::result<std::string>&) { done(); });
  }

  void timeout_then_immediate() {
    loop.set_timeout(0ms, seen.says("timeout"));
    loop.set_immediate(seen.says("immediate"));
  }

  /// A callback that says `word`, then queues a tick that says `tick_word`.
  auto says_and_ticks(const char* word, const char* tick_word) {
    return [this, word, tick_word] {
      seen.add(word);
      loop.next_tick(seen.says(tick_word));
    };
  }

  /// Runs a callback that hands itself to `queue` for ever, beside a read that must end that.
  void expect_a_read_gets_through(auto queue) {
    bool read = false;
    const std::function<void()> again = [&] {
      if (!read) queue(std::cref(again));
    };
    again();
    after_a_read([&] { read = true; });
    run();
    EXPECT_TRUE(read);
  }

  /// Runs a callback that hands itself to `queue` a million times, beside a timeout.
  void expect_a_flat_chain_before_a_timeout(auto queue) {
    constexpr int length = support::scaled(1'000'000);
    int links = 0;
    const std::function<void()> again = [&] {
      if (++links < length) queue(std::cref(again));
    };
    int links_at_timeout = 0;
    loop.set_timeout(0ms, [&] { links_at_timeout = links; });
    again();
    const support::allocations heap;
    run();
    EXPECT_EQ(links_at_timeout, length);
    EXPECT_EQ(heap.made(), 0);
  }
};

TEST_F(Order, WithNothingScheduledRunReturnsAtOnce) {
  EXPECT_FALSE(loop.alive());
  EXPECT_EQ(loop.run(), 0);
  EXPECT_EQ(support::elapsed(loop), 0ns);
}

TEST_F(Order, ALapVisitsNodesSevenPhases) {
  const auto name_the_phase = [&] { seen.add(loop.current_phase()); };
  loop.schedule<phase::close>(name_the_phase);
  loop.set_immediate(name_the_phase);
  loop.post(name_the_phase);
  loop.schedule<phase::prepare>(name_the_phase).unref();
  loop.schedule<phase::idle>(name_the_phase).unref();
  loop.schedule<phase::pending>(name_the_phase);
  loop.set_timeout(0ms, name_the_phase);
  EXPECT_EQ(run(), "timers pending idle prepare poll check close");
  EXPECT_EQ(loop.current_phase(), "");
}

TEST_F(Order, FromAnImmediateComeTicksMicrotasksTimeoutsThenImmediates) {
  const auto queue_each = [&](const std::string& round) {
    const auto says = [&](const char* letter) { return [this, word = letter + round] { seen.add(word); }; };
    loop.queue_microtask(says("P"));
    loop.queue_microtask(says("M"));
    loop.next_tick(says("T"));
    loop.set_immediate(says("I"));
    loop.set_timeout(0ms, says("O"));
  };
  loop.set_immediate([&] {
    queue_each("1");
    queue_each("2");
  });
  EXPECT_EQ(run(), "T1 T2 P1 M1 P2 M2 O1 O2 I1 I2");
}

TEST_F(Order, EachOfTicksAndMicrotasksDrainsBeforeTheOtherHasATurn) {
  loop.set_immediate([&] {
    loop.set_immediate(seen.says("I"));
    loop.set_timeout(0ms, seen.says("O"));
    loop.next_tick(says_and_ticks("T1", "T2"));
    loop.queue_microtask([&] {
      loop.queue_microtask(seen.says("M2"));
      says_and_ticks("M1", "T3")();
    });
  });
  EXPECT_EQ(run(), "T1 T2 M1 M2 T3 O I");
}

TEST_F(Order, FromAReadAnImmediateComesBeforeATimeout) {
  after_a_read([&] { timeout_then_immediate(); });
  EXPECT_EQ(run(), "immediate timeout");
}

TEST_F(Order, FromATimerAnImmediateComesBeforeATimeout) {
  loop.set_timeout(0ms, [&] { timeout_then_immediate(); });
  EXPECT_EQ(run(), "immediate timeout");
}

TEST_F(Order, BeforeRunATimeoutComesBeforeAnImmediate) {
  loop.set_immediate(seen.says("immediate"));
  loop.set_timeout(0ms, seen.says("timeout"));
  EXPECT_EQ(run(), "timeout immediate");
}

TEST_F(Order, TicksAndMicrotasksDrainAfterEveryCallback) {
  for (const char* name : {"A", "B"})
    loop.set_timeout(0ms, [this, name] {
      loop.queue_microtask(seen.says("microtask"));
      says_and_ticks(name, "tick")();
    });
  EXPECT_EQ(run(), "A tick microtask B tick microtask");
}

TEST_F(Order, WhatIsQueuedBeforeRunWaitsForIt) {
  loop.next_tick(says_and_ticks("T1", "T2"));
  loop.queue_microtask(says_and_ticks("P", "T3"));
  seen.add("G");
  EXPECT_EQ(run(), "G T1 T2 P T3");
}

TEST_F(Order, ATimersFollowUpsEachDrainTheirOwnTicks) {
  loop.set_timeout(100ms, [&] {
    loop.set_timeout(0ms, says_and_ticks("O", "tickO"));
    loop.set_immediate(says_and_ticks("I", "tickI"));
    loop.next_tick(seen.says("T"));
    loop.queue_microtask(seen.says("P"));
  });
  EXPECT_EQ(run(), "T P I tickI O tickO");
}

TEST_F(Order, ATimerWaitsForABusyCallback) {
  loop.set_timeout(200ms, seen.says("timer"));
  after_a_read([&] {
    loop.clock().advance(300ms);
    seen.add("read");
  });
  EXPECT_EQ(run(), "read timer");
  EXPECT_EQ(support::elapsed(loop), 300ms);
}

TEST_F(Order, EndlessTimeoutsDoNotStarveARead) {
  expect_a_read_gets_through([&](auto again) { loop.set_timeout(0ms, again); });
}

TEST_F(Order, EndlessImmediatesDoNotStarveARead) {
  expect_a_read_gets_through([&](auto again) { loop.set_immediate(again); });
}

TEST_F(Order, AChainOfTicksRunsToItsEndInFlatMemory) {
  expect_a_flat_chain_before_a_timeout([&](auto again) { loop.next_tick(again); });
}

TEST_F(Order, AChainOfMicrotasksRunsToItsEndInFlatMemory) {
  expect_a_flat_chain_before_a_timeout([&](auto again) { loop.queue_microtask(again); });
}

TEST_F(Order, AConstructorsEmitIsHeardOnlyFromATick) {
  struct source : rondo::emitter<std::string> {
    explicit source(rondo::loop_ref its_loop) {
      emit<std::string>("direct");
      its_loop.next_tick([this] { emit<std::string>("deferred"); });
    }
  } made{loop};
  made.on<std::string>([&](const std::string& word) { seen.add(word); });
  EXPECT_EQ(run(), "deferred");
}

struct Ring : Order {
  /// Has three events emit each other, each by way of `relay`.
  void connect(auto relay) {
    ring.on<char>([this, relay] { relay([this] { ring.emit<int>(); }); });
    ring.on<int>([this, relay] { relay([this] { ring.emit<long>(); }); });
    ring.on<long>([this, relay] { relay([this] { ring.emit<char>(); }); });
  }

  rondo::emitter<char, int, long> ring;
};

TEST_F(Ring, OfDirectEmitsIsAnError) {
  connect([](auto emit) { emit(); });
  support::expect_raise(rondo::errc::emit_too_deep, [&] { ring.emit<char>(); });
}

TEST_F(Ring, ThroughImmediatesRunsUntilATimerStopsIt) {
  connect([&](auto emit) {
    loop.clock().advance(1ms);
    loop.set_immediate(emit);
  });
  loop.set_timeout(5s, [&] { loop.stop(); });
  ring.emit<char>();
  run();
  EXPECT_EQ(support::elapsed(loop), 5s);
  EXPECT_TRUE(loop.alive());
}

TEST_F(Order, AnUnreferencedIntervalFiresOnlyWhileSomethingElseWaits) {
  loop.set_interval(20ms, seen.says("beat")).unref();
  EXPECT_EQ(run(), "");
  loop.set_timeout(50ms, seen.says("timeout"));
  EXPECT_EQ(run(), "beat beat timeout");
}

TEST_F(Order, ACloseThatCancelsTheLastIntervalEndsTheRun) {
  const rondo::timer beat = loop.set_interval(900ms, seen.says("beat"));
  loop.set_timeout(2s, [&] {
    loop.schedule<phase::close>([&] {
      seen.add("close");
      beat.cancel();
    });
    loop.set_immediate(seen.says("immediate"));
  });
  EXPECT_EQ(run(), "beat beat immediate close");
  EXPECT_EQ(support::elapsed(loop), 2s);
}

TEST_F(Order, WhatIsQueuedDuringItsOwnPhaseWaitsForTheNextLap) {
  loop.set_timeout(0ms, [&] { loop.set_timeout(0ms, seen.says("timers")); });
  loop.schedule<phase::pending>([&] { loop.schedule<phase::pending>(seen.says("pending")); });
  loop.post([&] { loop.post(seen.says("poll")); });
  loop.set_immediate([&] { loop.set_immediate(seen.says("check")); });
  loop.schedule<phase::close>([&] { loop.schedule<phase::close>(seen.says("close")); });
  loop.step();
  EXPECT_EQ(seen.take(), "");
  loop.step();
  EXPECT_EQ(seen.take(), "timers pending poll check close");
}

TEST_F(Order, IdleAndPrepareCallbacksRunOnceALapUntilCancelled) {
  loop.schedule<phase::prepare>(seen.says("prepare"));
  const rondo::handle idle = loop.schedule<phase::idle>(seen.says("first"));
  loop.step();
  loop.schedule<phase::idle>(seen.says("second"));
  loop.step();
  idle.cancel();
  loop.step();
  EXPECT_EQ(seen.take(), "first prepare first second prepare second prepare");
}

TEST_F(Order, TheLoopDoesNotSleepWhileACallbackWaits) {
  loop.set_timeout(1h, [] {});
  rondo::handle idle;
  int idle_laps = 0;
  const auto idle_for_three_laps = [&] {
    idle = loop.schedule<phase::idle>([&] {
      if (++idle_laps == 3) loop.stop();
    });
  };
  // A prepare callback comes after the pending phase, and is the last before a sleep.
  rondo::handle prepare;
  prepare = loop.schedule<phase::prepare>([&] {
    prepare.cancel();
    loop.schedule<phase::pending>(
        [&] { loop.schedule<phase::close>([&] { loop.set_immediate(idle_for_three_laps); }); });
  });
  run();
  EXPECT_EQ(idle_laps, 3);
  EXPECT_EQ(support::elapsed(loop), 0ns);
}

TEST_F(Order, AnUnreferencedImmediateDoesNotKeepTheLoopAwake) {
  loop.set_timeout(1h, [] {});
  loop.set_immediate([&] { EXPECT_EQ(support::elapsed(loop), 1h); }).unref();
  loop.set_immediate(seen.says("ran")).unref();
  EXPECT_EQ(run(), "ran");
}

/// Chains of immediates that now and then do something else.
template <class Policy>
class immediates_mostly {
 public:
  explicit immediates_mostly(std::uint64_t seed) : dice_(seed) {}

  std::string run() {
    while (links_ < 300) {
      add_link();
      loop_.run();
      seen_.add("left:" + std::string{loop_.current_phase()});
    }
    return seen_.take();
  }

 private:
  void add_link() {
    newest_ = loop_.set_immediate([this] {
      seen_.add(std::to_string(links_));
      if (++links_ < 300) add_link();
      if (dice_.one_in(4)) do_something_else();
    });
  }

  template <class Phase>
  void once_in(const char* word) {
    repeating_.cancel();
    repeating_ = loop_.template schedule<Phase>([this, word] { seen_.add(word), repeating_.cancel(); });
  }

  void do_something_else() {
    switch (dice_.below(12)) {
      case 0:
        return void(loop_.set_timeout(0ms, seen_.says("timeout")));
      case 1:
        return void(loop_.template schedule<phase::pending>(seen_.says("pending")));
      case 2:
        return once_in<phase::idle>("idle");
      case 3:
        return once_in<phase::prepare>("prepare");
      case 4:
        return void(loop_.post(seen_.says("post")));
      case 5:
        return void(loop_.template schedule<phase::close>(seen_.says("close")));
      case 6:
        return void(rondo::loop_ref{loop_}.set_timeout(0ms, seen_.says("timeout")));
      case 7:
        return void(loop_.next_tick([this] { do_something_else(); }));
      case 8:
        return void(loop_.set_immediate([this] { do_something_else(); }));
      case 9:
        return void(newest_.unref());
      case 10:
        return void(newest_.cancel());
      default:
        return loop_.stop();
    }
  }

  support::dice dice_;
  support::trace seen_;
  int links_ = 0;
  rondo::handle newest_;
  rondo::handle repeating_;
  rondo::basic_loop<Policy> loop_;
};

TEST(ShortLaps, CannotBeToldFromWholeOnes) {
  struct whole_laps : support::virtual_policy {
    struct observer : rondo::no_observer {};
  };
  for (std::uint64_t seed = 0; seed < 100; ++seed)
    ASSERT_EQ(immediates_mostly<support::virtual_policy>{seed}.run(),
              immediates_mostly<whole_laps>{seed}.run())
        << "seed " << seed;
}

}  // namespace
