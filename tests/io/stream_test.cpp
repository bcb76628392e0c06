// The events of a stream, its writes, and pipes.

#include <algorithm>
#include <array>
#include <csignal>
#include <functional>
#include <memory>
#include <vector>

#include "tests/io/helpers.hpp"
#include "tests/support/dice.hpp"

namespace {

using namespace std::chrono_literals;
namespace event = rondo::event;
using rondo::errc;
using rondo::stream;
using support::collect;
using support::injected_fault;
using support::pattern;
using support::plenty;

static_assert(sizeof(rondo::detail::polled_stream) <= 192, "an idle connection must stay within 512 bytes");

struct Stream : support::stream_test {};
SUPPORT_ON_EVERY_POLLER(Stream);

TEST_P(Stream, KeepsAllForItsFirstListenerAndThenEndsFinishesAndCloses) {
  far.end("sent with the end");
  trace_events(near);
  settle();
  EXPECT_EQ(seen.take(), "");
  collect(near, got);
  EXPECT_EQ(got, "");
  run();
  EXPECT_EQ(got + ": " + seen.take(), "sent with the end: end finish close");
  EXPECT_FALSE(near.active() || far.active());
}

TEST_P(Stream, IsReadAndClosedInTheMiddleOfEndlessImmediates) {
  far.end("hello");
  trace_close(near);
  int links = 0;
  const std::function<void()> again = [&] {
    if (++links == 10) collect(near, got);
    if (near.active()) loop.set_immediate(std::cref(again));
  };
  again();
  run();
  EXPECT_EQ(got + " " + seen.take(), "hello close");
}

TEST_P(Stream, FinishesForAListenerThatComesAfterTheCall) {
  near.end();
  trace_events(near);
  EXPECT_TRUE(near.write("late").closed());
  collect(far, got);
  run();
  EXPECT_EQ(got + seen.take(), "finish end close");
}

TEST_P(Stream, AnswersFromItsEndListenerOrLaterIfHalfOpen) {
  near.on<event::end>([&] { near.write("at "), near.write("once"); });
  far.end();
  EXPECT_EQ(text_of(far.read_all()), "at once");

  std::tie(near, far) = connected();
  near.allow_half_open();
  trace_events(near);
  far.end();
  run_until([&] { return !near.readable(); });
  settle();
  EXPECT_EQ(seen.take(), "end");
  near.end("later");
  EXPECT_EQ(text_of(far.read_all()), "later");
  run();
  EXPECT_EQ(seen.take(), "finish close");
}

TEST_P(Stream, ClosesOnceWithItsFirstErrorAndSendsWhatItCan) {
  trace_events(near);
  near.write("last words");
  near.close();
  near.close(std::errc::io_error);
  EXPECT_TRUE(near.active() && !near.is_open());
  EXPECT_EQ(seen.take(), "");
  EXPECT_EQ(text_of(far.read_all()), "last words");
  EXPECT_EQ(seen.take(), "close");

  std::tie(near, far) = connected();
  trace_events(near);
  near.close(std::errc::io_error);
  near.close(std::errc::timed_out);
  run();
  EXPECT_EQ(seen.take(), "error failed");
  EXPECT_EQ(closed_with, std::errc::io_error);
}

TEST_P(Stream, PauseHoldsBackDataAndEndAndLosesNothing) {
  const std::string all = pattern(300);
  const injected_fault short_reads{support::short_count, {.call = "recv", .times = 1000}};
  trace_events(near);
  near.on<event::data>([&](const event::data& piece) {
    got += piece.bytes;
    near.pause();
  });
  far.end(all);
  run_until([&] { return near.paused(); });
  settle();
  EXPECT_EQ(seen.take(), "");
  near.resume();
  run();
  EXPECT_EQ(got + seen.take(), all + "end finish close");
}

TEST_P(Stream, PausedBeforeAnyListenerItTakesNothingFromTheSystem) {
  near.pause();
  trace_events(near);
  far.end("x");
  settle();
  std::array<char, 4> bytes{};
  EXPECT_EQ(rondo::os::receive(near.native_handle(), bytes).value_or(0U), 1U);
  EXPECT_EQ(seen.take(), "");
  near.resume();
  run();
  EXPECT_EQ(seen.take(), "end finish close");
}

TEST_P(Stream, IsCongestedAtItsHighWaterMarkAndDrainsExactlyOnce) {
  const std::string all = pattern(plenty);
  trace_events(near);
  near.set_high_water_mark(2 * plenty);
  EXPECT_TRUE(near.write(all));
  near.set_high_water_mark(near.queued() + 2);
  EXPECT_TRUE(near.write("a"));
  EXPECT_TRUE(near.write("b").congested());
  EXPECT_TRUE(near.write("c").congested());
  settle();
  EXPECT_EQ(seen.take(), "");
  far.on<event::data>([&] { near.write(""); });
  collect(far, got);
  run_until([&] { return got.size() == plenty + 3; });
  EXPECT_TRUE(near.write("d"));
  settle();
  EXPECT_EQ(seen.take(), "drain");
  EXPECT_TRUE(got == all + "abcd");
}

TEST_P(Stream, SendsInOrderAllThatWasWrittenPastCongestion) {
  const std::string all = pattern(3 * rondo::detail::byte_queue::piece_bytes);
  trace_events(near);
  for (std::size_t at = 0; at < all.size(); at += plenty) near.write(all.substr(at, plenty));
  EXPECT_GT(near.queued(), 2 * rondo::detail::byte_queue::piece_bytes);
  near.end();
  collect(far, got);
  run();
  EXPECT_EQ(seen.take(), "drain finish end close");
  EXPECT_TRUE(got == all);
}

TEST_P(Stream, SendsTheWritesOfACallbackInOneCallEvenIfTheLoopStopsOrPauses) {
  for (const std::string_view how : {"runs on", "stops", "pauses"}) {
    const injected_fault second_call{EIO, {.call = "send", .after = 1}};
    loop.set_immediate([&] {
      for (const char* piece : {"one ", "system ", "call"}) near.write(piece);
      if (how == "stops") stop();
    });
    how == "pauses" ? step(0ns) : step();
    std::array<char, 64> bytes{};
    const std::size_t count = rondo::os::receive(far.native_handle(), bytes).value_or(0U);
    EXPECT_EQ(std::string_view(bytes.data(), count), "one system call") << how;
    EXPECT_FALSE(second_call.struck()) << how;
    run();
  }
}

TEST_P(Stream, KeepsTheLoopAliveOnlyWhileItWaitsAndIsReferenced) {
  EXPECT_FALSE(alive());
  const rondo::listener reading = near.on<event::data>(seen.says("data"));
  EXPECT_TRUE(alive() && near.has_ref());
  near.pause();
  EXPECT_FALSE(alive());
  near.resume();
  EXPECT_FALSE(near.unref().has_ref() || alive());
  far.write("x");
  settle();
  EXPECT_EQ(seen.take(), "data");
  near.ref();
  EXPECT_TRUE(alive());
  near.off(reading);
  EXPECT_FALSE(alive());
  near.write(pattern(plenty));
  settle();
  EXPECT_TRUE(alive());
  trace_close(near);
  near.unref().close();
  run();
  EXPECT_EQ(seen.take(), "close");
}

TEST_P(Stream, WithAnIdleTimeoutTellsOfItOrCloses) {
  collect(near, got);
  trace_close(near);
  near.set_idle_timeout(1ms);
  near.once<event::timeout>(seen.says("timeout"));
  run();
  EXPECT_EQ(seen.take(), "timeout failed");
  EXPECT_EQ(closed_with, std::errc::timed_out);

  far.set_idle_timeout(1h);
  EXPECT_FALSE(alive());
}

TEST_P(Stream, WritingToAReaderThatHasGoneIsAnErrorAndNoSignal) {
#ifdef SIGPIPE
  const rondo::detail::on_exit restore{
      [before = std::signal(SIGPIPE, SIG_DFL)] { (void)std::signal(SIGPIPE, before); }};
#endif
  for (const bool is_pipe : {false, true})
    for (const bool while_waiting : {false, true}) {
      if (RONDO_OS_WINDOWS && !is_pipe && !while_waiting) continue;  // TCP takes a first write
      support::descriptor_pair ends = is_pipe ? support::pipe_pair() : support::socket_pair();
      using kind = rondo::io_descriptor::kind;
      const stream out =
          rondo::detail::open_handle<stream, rondo::detail::polled_stream>(
              loop, rondo::task_kind::stream, {}, std::move(ends.second),
              is_pipe ? kind::other : kind::socket, rondo::detail::stream_traits{.reads = false})
              .value();
      trace_close(out);
      out.write(std::string(while_waiting ? 8 * plenty : 1, 'x'));
      if (while_waiting) settle();
      ends.first = {};
      run();
      EXPECT_EQ(seen.take(), "failed");
      EXPECT_TRUE(closed_with == std::errc::broken_pipe || closed_with == std::errc::connection_reset);
    }
}

TEST_P(Stream, ANewOwnerOfADescriptorGetsNoEventOfTheOld) {
  const auto [other, its_peer] = connected();
  rondo::os::descriptor duplicate;
  const auto replace = [&](const stream& old) {
    const int number = old.native_handle();
    duplicate = rondo::os::duplicate(number).value();
    old.close();
    const stream fresh = connected().first;
    EXPECT_EQ(fresh.native_handle(), number);
    fresh.on<event::data>(seen.says("stolen"));
    trace_events(fresh);
    seen.add("replaced");
  };
  near.on<event::data>([&, second = other] { replace(second); });
  other.on<event::data>([&] { replace(near); });
  far.write("a");
  its_peer.write("b");
  settle();
  expect_to_sleep();
  EXPECT_EQ(seen.take(), "replaced");
}

TEST_P(Stream, APeerThatFloodsAndNeverReadsCostsBoundedMemoryAndStarvesNothing) {
  const std::string chunk(50'000, 'x');
  const auto flood = [&](const stream& out) {
    const auto fill = [out, &chunk] {
      while (out.write(chunk)) continue;
    };
    out.on<event::drain>(fill);
    fill();
  };
  flood(far);
  near.pipe(near);
  const auto [sink, source] = connected();
  sink.on<event::data>([] {});
  flood(source);
  const auto [asker, answerer] = connected();
  answerer.pipe(answerer);
  EXPECT_TRUE(await(rondo::sleep(loop, 1ms)));
  for (int round = 0; round < 30; ++round) {
    asker.write("ping");
    ASSERT_EQ(text_of(asker.read()), "ping");
  }
  EXPECT_GE(near.queued(), 65536U);
  EXPECT_LT(near.queued(), 2 * 65536U);
  EXPECT_LT(far.queued(), 2 * 65536U);
}

/// Its sockets have enough waiting for each read to fill the buffer.
struct FloodedStream : support::stream_test {
  void SetUp() override {
    if (RONDO_OS_WINDOWS) GTEST_SKIP() << "bytes that were sent over TCP need not have arrived";
  }

  static void send_now(const stream& to, std::string_view bytes) {
    EXPECT_EQ(rondo::os::send(to.native_handle(), bytes).value_or(0U), bytes.size());
  }

  std::string full = pattern(rondo::io_spare_bytes);
};
SUPPORT_ON_EVERY_POLLER(FloodedStream);

TEST_P(FloodedStream, IsReadInTurnWithOthersSixteenTimesALap) {
  const auto flood = [this](const std::pair<stream, stream>& ends, char name) {
    ends.first.on<event::data>([this, name, source = ends.second] {
      got += name;
      loop.next_tick([this] { got += '.'; });
      send_now(source, full);
    });
    send_now(ends.second, full);
  };
  flood(connected(), 'a');
  flood(connected(), 'b');
  for (const bool has_budget : {false, true}) {
    got.clear();
    if (!has_budget) run_until([&] { return !got.empty(); });
    for (bool over = !has_budget; !over;) {
      const std::size_t before = got.size();
      over = step(0ns).lap_finished;
      EXPECT_LE(got.size(), before + 1);
    }
    std::string expected;
    for (int turn = 0; turn < 16; ++turn) expected += got.starts_with('a') ? "a.b." : "b.a.";
    EXPECT_EQ(got, expected);
  }
}

TEST_P(FloodedStream, StopsAtOnceIfPausedClosedOrDestroyedAndLosesNothing) {
  for (const std::string_view deed : {"pause", "close", "destroy"}) {
    auto life = std::make_unique<rondo::scope>(loop);
    const auto [own, peer] = connected();
    life->adopt(own);
    got.clear();
    collect(own, got);
    own.once<event::data>([&, hit = own] {
      loop.next_tick([&, hit] {
        deed == "pause" ? hit.pause() : deed == "close" ? hit.close() : life.reset();
      });
    });
    send_now(peer, full + "rest");
    settle();
    EXPECT_TRUE(got == full) << deed;
    own.resume();
    settle();
    EXPECT_EQ(got.substr(full.size()), deed == "pause" ? "rest" : "");
  }
}

TEST_P(FloodedStream, WaitsAgainIfThatWasAll) {
  collect(near, got);
  send_now(far, full);
  expect_to_sleep();
  far.end("later");
  run();
  EXPECT_TRUE(got == full + "later");
}

template <class E>
void survives_listener(support::stream_test& test, std::string_view deed) {
  auto life = std::make_unique<rondo::scope>(test.loop);
  const auto [own, peer] = test.connected();
  life->adopt(own);
  own.template once<E>([&, hit = own] {
    test.seen.add("called");
    if (deed == "close") hit.close();
    if (deed == "destroy") life.reset();
    if (deed == "fail") test.loop.fail(std::errc::io_error);
  });
  own.template on<E>(test.counted.callback());
  test.trace_close(own);
  own.template on<event::data>([] {});
  own.end(std::string(plenty, 'x'));
  peer.template on<event::data>([] {});
  peer.write("x");
  if (std::same_as<E, event::error>) own.close(std::errc::timed_out);
  if (deed == "fail") support::expect_failure(std::errc::io_error, [&] { test.run(); });
  test.run();
  const bool is_cut_short =
      deed == "destroy" || (deed == "fail" && RONDO_EXCEPTIONS && std::same_as<E, event::close>);
  const std::string last = std::same_as<E, event::error> ? " failed" : " close";
  EXPECT_EQ(test.seen.take(), "called" + (is_cut_short ? "" : last)) << deed;
  EXPECT_FALSE(own.active() || peer.active()) << deed;
  EXPECT_EQ(test.counted.alive(), 0) << deed;
}

TEST_P(Stream, AnyListenerMayThrowCloseItOrDestroyItsScope) {
  for (const auto survives :
       {survives_listener<event::data>, survives_listener<event::end>, survives_listener<event::drain>,
        survives_listener<event::finish>, survives_listener<event::error>, survives_listener<event::close>})
    for (const std::string_view deed : {"fail", "close", "destroy"}) survives(*this, deed);
}

TEST_P(Stream, StaleAndDefaultHandlesAreHarmless) {
  near.close();
  run();
  const auto [heir, its_peer] = connected();
  for (const stream& gone : {near, stream{}}) {
    EXPECT_TRUE(gone.write("x").closed());
    EXPECT_FALSE(gone.on<event::data>(counted.callback()));
    gone.end("x"), gone.pause(), gone.resume(), gone.unref(), gone.close(), gone.close(errc::cancelled);
    gone.set_idle_timeout(1ms), gone.set_high_water_mark(1), gone.allow_half_open();
    EXPECT_FALSE(gone.is_open() || gone.readable() || gone.writable() || gone.paused() || gone.has_ref());
    EXPECT_EQ(gone.queued() + gone.listener_count<event::data>(), 0U);
    EXPECT_EQ(gone.native_handle(), -1);
  }
  EXPECT_EQ(rejection_of(near.read()), errc::closed);
  EXPECT_TRUE(heir.writable() && its_peer.writable());
  EXPECT_EQ(counted.alive(), 0);
}

/// `far` writes to `near`, which is piped to `out`, which `last` reads.
struct Pipe : support::stream_test {
  Pipe() { std::tie(out, last) = connected(); }
  stream out;
  stream last;
};
SUPPORT_ON_EVERY_POLLER(Pipe);

TEST_P(Pipe, HoldsItsSourceBackForTheSlowestDestination) {
  const std::string all = pattern(2 * plenty);
  const auto [second, slow] = connected();
  const rondo::promise<> done = near.pipe(out);
  near.pipe(second);
  collect(last, got);
  far.end(all);
  for (int round = 0; round < 5; ++round) settle();
  EXPECT_LT(got.size(), plenty);
  EXPECT_LT(second.queued(), 2 * 65536U);
  EXPECT_TRUE(text_of(slow.read_all()) == all);
  run();
  EXPECT_TRUE(got == all && done.is_fulfilled());
  EXPECT_FALSE(near.active() || out.active() || second.active());
}

TEST_P(Pipe, ToItselfEchoes) {
  const std::string all = pattern(plenty);
  near.pipe(near);
  trace_close(near);
  far.end(all);
  collect(far, got);
  run();
  EXPECT_TRUE(got == all);
  EXPECT_EQ(seen.take(), "close");
}

TEST_P(Pipe, BothWaysPassesOnAHalfClose) {
  const std::string answer = pattern(plenty);
  near.pipe(out), out.pipe(near);
  trace_close(near), trace_close(out);
  last.allow_half_open();
  far.end("question");
  EXPECT_EQ(text_of(last.read_all()), "question");
  settle();
  last.end(answer);
  EXPECT_TRUE(text_of(far.read_all()) == answer);
  run();
  EXPECT_EQ(seen.take(), "close close");
}

TEST_P(Pipe, MayLeaveItsDestinationOpenForTheNext) {
  const auto [second, its_writer] = connected();
  far.end("first ");
  its_writer.end("second");
  EXPECT_TRUE(await(near.pipe(out, {.end = false})));
  EXPECT_TRUE(await(second.pipe(out)));
  EXPECT_EQ(text_of(last.read_all()), "first second");
}

TEST_P(Pipe, StartedByTheEndOfItsSourceEndsItsDestination) {
  near.on<event::end>([&] { near.pipe(out); });
  far.end();
  collect(last, got);
  trace_events(last);
  settle();
  EXPECT_EQ(seen.take(), "end finish close");
}

TEST_P(Pipe, ClosesOneSideWhenTheOtherFailsClosesOrIsDestroyed) {
  for (const bool at_source : {true, false})
    for (const std::string_view fate : {"fails", "closes", "is destroyed", "was closed"}) {
      std::tie(near, far) = connected();
      std::tie(out, last) = connected();
      const stream victim = at_source ? near : out;
      rondo::scope life{loop};
      life.adopt(victim);
      trace_close(at_source ? out : near);
      if (fate == "was closed") victim.close();
      const rondo::promise<> done = near.pipe(out);
      far.write(std::string(plenty, 'x'));
      settle();
      if (fate == "fails") victim.close(std::errc::io_error);
      fate == "is destroyed" ? life.cancel() : victim.close();
      run();
      const rondo::error expected = fate == "fails" ? rondo::error{std::errc::io_error} : errc::closed;
      EXPECT_EQ(seen.take(), "failed") << fate;
      EXPECT_EQ(closed_with, expected) << fate;
      EXPECT_EQ(rejection_of(done), expected) << fate;
    }
}

TEST_P(Pipe, CancelledLeavesBothOpenAndLosesNothing) {
  const std::string all = pattern(2 * plenty);
  const rondo::promise<> done = near.pipe(out);
  far.end(all);
  run_until([&] { return out.queued() >= 65536; });
  done.cancel();
  EXPECT_EQ(near.listener_count<event::data>() + out.listener_count<event::close>(), 0U);
  const std::string rest = text_of(near.read_all());
  out.end();
  EXPECT_TRUE(text_of(last.read_all()) + rest == all);
}

struct Model : support::stream_test {};
SUPPORT_ON_EVERY_POLLER(Model);

TEST_P(Model, AByteBufferIsAQueueOfBytes) {
  const std::string source = pattern(1U << 18U);
  support::dice dice{1};
  rondo::detail::byte_buffer buffer{*loop.core().memory};
  std::string model;
  for (int turn = 0; turn < 1000; ++turn) {
    const std::string_view piece =
        std::string_view{source}.substr(dice.below(999U), static_cast<std::size_t>(dice.of_any_size(17)));
    ASSERT_TRUE(buffer.append(piece));
    model += piece;
    const std::size_t taken = dice.one_in(9) ? model.size() : dice.below(model.size() / 2 + 1);
    buffer.consume(taken);
    model.erase(0, taken);
    ASSERT_TRUE(buffer.view() == model && buffer.empty() == model.empty()) << turn;
  }
}

TEST_P(Model, AByteQueueGivesItsBytesBackInBoundedPieces) {
  using rondo::detail::byte_queue;
  const std::string source = pattern(1U << 20U);
  support::dice dice{2};
  byte_queue queue{*loop.core().memory};
  std::string model;
  for (int turn = 0; turn < 100; ++turn) {
    const std::string_view more = std::string_view{source}.substr(dice.below(source.size()));
    ASSERT_TRUE(queue.append(more));
    model += more;
    if (dice.one_in(6)) {
      const rondo::detail::byte_buffer first = queue.take_first();
      ASSERT_TRUE(model.starts_with(first.view()) && !first.empty()) << turn;
      ASSERT_LT(first.size(), byte_queue::piece_bytes + source.size());
      model.erase(0, first.size());
    }
    ASSERT_EQ(queue.size(), model.size());
  }
}

/// One end of a connection, and what must be true of it.
struct modelled_end {
  modelled_end(const stream& its, std::string_view all) : socket(its), source(all) {
    socket.allow_half_open();
    socket.on<event::drain>(
        [this] { EXPECT_TRUE(std::exchange(owed_drain, false) && socket.queued() == 0); });
    socket.on<event::end>([this] { ++ends; });
    socket.on<event::close>([this](const event::close& last) { closes += last.error ? 100 : 1; });
  }

  void act(support::dice& dice) {
    const int choice = dice.below(200);
    if (choice < 60) {
      const std::string_view piece = source.substr(written, static_cast<std::size_t>(dice.of_any_size(18)));
      const rondo::write_result outcome = socket.write(piece);
      ASSERT_EQ(outcome.closed(), ended);
      written += ended ? 0 : piece.size();
      owed_drain = owed_drain || outcome.congested();
    } else if (choice < 100) {
      choice % 2 == 0 ? socket.pause() : socket.resume();
    } else if (choice < 130) {
      if (!socket.off(listening)) listen();
    } else if (choice < 170) {
      reading.cancel();
      const auto count = static_cast<std::size_t>(dice.of_any_size(17));
      reading = choice % 2 == 0 ? socket.read(count) : socket.read_exactly(count);
      reading.then([this](const std::string& bytes) { received += bytes; }, [] {});
    } else if (choice < 190) {
      socket.set_high_water_mark(static_cast<std::size_t>(dice.of_any_size(18)));
    } else if (choice < 193) {
      end();
    }
  }

  void listen() {
    listening = socket.on<event::data>([this](const event::data& piece) {
      EXPECT_FALSE(socket.paused() || piece.bytes.empty() || ends != 0);
      received += piece.bytes;
    });
  }

  void end() {
    ended = true;
    socket.end();
  }

  void wind_up() {
    reading.cancel();
    if (!listening.active()) listen();
    socket.resume();
    end();
  }

  stream socket;
  std::string_view source;
  std::string received;
  rondo::listener listening;
  rondo::promise<std::string> reading;
  std::size_t written = 0;
  int ends = 0;
  int closes = 0;
  bool owed_drain = false;
  bool ended = false;
};

TEST_P(Model, EachEndGetsWhatTheOtherWroteWhateverBothDo) {
  const std::string source = pattern(2 * plenty);
  for (std::uint64_t seed = 0; seed < 60 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    support::dice dice{seed};
    std::tie(near, far) = connected();
    std::array ends{modelled_end{near, source}, modelled_end{far, source}};
    for (int turn = dice.below(300); turn > 0; --turn) {
      ends[dice.below(2U)].act(dice);
      if (dice.one_in(3)) dice.one_in(2) ? step() : step(0ns);
    }
    for (modelled_end& each : ends) each.wind_up();
    run();
    for (const std::size_t own : {0U, 1U}) {
      EXPECT_TRUE(ends[own].received == source.substr(0, ends[1 - own].written));
      EXPECT_TRUE(ends[own].ends == 1 && ends[own].closes == 1 && !ends[own].owed_drain);
    }
  }
}

}  // namespace
