// Streams as promises, and the coroutines that own them.

#include <algorithm>
#include <limits>

#include "tests/io/helpers.hpp"

namespace {

using namespace std::chrono_literals;
namespace event = rondo::event;
using rondo::errc;
using rondo::promise;
using rondo::stream;
using support::collect;
using support::pattern;
using support::plenty;

struct Reads : support::stream_test {
  std::string next_line(std::size_t limit = stream::default_line_limit) {
    const auto line = await(near.read_line(limit));
    return line ? line->value_or("the end") : line.error().message();
  }
};
SUPPORT_ON_EVERY_POLLER(Reads);

TEST_P(Reads, TakeWhatTheyAskForAndLeaveTheRest) {
  near.allow_half_open();
  far.end("abcdefone\r\n\ntwo\nrest");
  EXPECT_EQ(text_of(near.read(2)), "ab");
  EXPECT_EQ(text_of(near.read_exactly(0)), "");
  EXPECT_EQ(text_of(near.read_exactly(4)), "cdef");
  for (const char* expected : {"one", "", "two"}) EXPECT_EQ(next_line(), expected);
  EXPECT_EQ(text_of(near.read_all()), "rest");
  EXPECT_EQ(text_of(near.read()), "");
  EXPECT_EQ(next_line(), "the end");
}

TEST_P(Reads, GatherWhatComesInPieces) {
  const promise<std::optional<std::string>> line = near.read_line(2);
  for (const char* piece : {"a", "b\r", "\nno line feed\r"}) {
    EXPECT_TRUE(line.is_pending());
    far.write(piece);
    settle();
  }
  EXPECT_EQ(await(line).value(), "ab");
  far.end();
  EXPECT_EQ(next_line(), "no line feed\r");
  EXPECT_EQ(next_line(), "the end");
}

TEST_P(Reads, PastALimitOrTheEndAreRefusedAndLoseNothing) {
  const std::string all = pattern(plenty);
  far.end(all);
  EXPECT_EQ(next_line(10), "read_line: longer than 10 bytes");
  EXPECT_EQ(rejection_of(near.read_line()), errc::too_long);
  EXPECT_GT(far.queued(), 0U);
  EXPECT_EQ(rejection_of(near.read_all(plenty - 1)), errc::too_long);
  EXPECT_EQ(rejection_of(near.read_exactly(plenty + 1)), errc::ended_early);
  EXPECT_TRUE(text_of(near.read_all(plenty)) == all);
}

TEST_P(Reads, OneAtATimeAndACancelledOneLosesNothing) {
  far.write("half");
  const promise<std::string> first = near.read_exactly(8);
  EXPECT_EQ(rejection_of(near.read()), std::errc::operation_in_progress);
  settle();
  first.cancel();
  EXPECT_FALSE(alive());
  EXPECT_EQ(rejection_of(rondo::with_timeout(loop, near.read_all(), 1ms)), std::errc::timed_out);
  far.end(" and half");
  collect(near, got);
  run();
  EXPECT_EQ(got, "half and half");
}

TEST_P(Reads, ALongOneLosesNothingHoweverItEnds) {
  const std::size_t length = 2 * plenty + 1;
  const std::string all = pattern(length + plenty);
  const auto send = [&](std::size_t from, std::size_t count) {
    far.write(std::string_view{all}.substr(from, count));
    run_until([&] { return far.queued() == 0; });
    settle();
  };
  const promise<std::string> cancelled = near.read_exactly(length);
  send(0, plenty);
  cancelled.cancel();
  const promise<std::string> whole = near.read_exactly(length);
  send(plenty, length - plenty + 1);
  EXPECT_TRUE(text_of(whole) == all.substr(0, length));
  far.end(all.substr(length + 1));
  EXPECT_EQ(rejection_of(near.read_exactly(std::numeric_limits<std::size_t>::max())), errc::ended_early);
  EXPECT_TRUE(text_of(near.read_all()) == all.substr(length));
}

TEST_P(Reads, AreRejectedWhenTheStreamClosesOrFails) {
  const promise<std::string> closed = near.read();
  const promise<std::string> failed = far.read();
  near.close();
  far.close(std::errc::io_error);
  const promise<std::string> late = far.read();
  for (const auto& each : {failed, late}) each.catch_error([] {});
  EXPECT_EQ(rejection_of(closed), errc::cancelled);
  EXPECT_EQ(rejection_of(failed), std::errc::io_error);
  EXPECT_EQ(rejection_of(late), std::errc::io_error);
}

struct Owner : support::stream_test {};
SUPPORT_ON_EVERY_POLLER(Owner);

promise<> send(stream to, std::string bytes, int times, std::size_t& most_queued) {
  while (times-- > 0) {
    co_await to.write(bytes);
    most_queued = std::max(most_queued, to.queued());
  }
  co_await to.end();
}

TEST_P(Owner, AwaitsWritesAndTheEnd) {
  std::size_t most_queued = 0;
  const promise<> sending = send(near, pattern(10'000), 200, most_queued);
  settle();
  EXPECT_TRUE(sending.is_pending());
  collect(far, got);
  EXPECT_TRUE(await(sending));
  EXPECT_LT(most_queued, 65536U);
  EXPECT_EQ(near.queued(), 0U);
  run();
  EXPECT_EQ(got.size(), 2'000'000U);
}

TEST_P(Owner, AWriteOrEndThatCannotFinishIsRejected) {
  const promise<> written = near.write(pattern(plenty)).awaited();
  const promise<> ended = near.end();
  EXPECT_EQ(rejection_of(near.write("late").awaited()), errc::closed);
  far.close();
  const std::optional<rondo::error> why = rejection_of(written);
  EXPECT_TRUE(why == std::errc::broken_pipe || why == std::errc::connection_reset);
  EXPECT_EQ(rejection_of(ended), why);
}

promise<> answer(stream socket) {
  const std::string question = co_await socket.read_all();
  co_await rondo::sleep(socket.get_loop(), 1ms);
  co_await socket.write(question + "!");
}

TEST_P(Owner, OutlastsThePeersEndAndThenEndsTheStream) {
  for (const bool spawned : {true, false}) {
    std::tie(near, far) = connected();
    trace_close(near);
    spawned ? near.spawn(answer) : (void)answer(near);
    far.end("hello");
    EXPECT_EQ(text_of(far.read_all()), "hello!");
    run();
    EXPECT_EQ(seen.take(), "close");
  }
}

TEST_P(Owner, IsKeptWithItsCapturesAndWhatItLeavesUnreadIsDropped) {
  trace_close(near);
  near.spawn([called = counted.callback()](stream socket) -> promise<> {
    co_await socket.write(co_await socket.read_exactly(2));
    called();
  });
  EXPECT_EQ(counted.alive(), 1);
  far.end(pattern(plenty));
  collect(far, got);
  run();
  EXPECT_EQ(got + seen.take(), "0,close");
  EXPECT_EQ(counted.calls(), 1);
  EXPECT_EQ(counted.alive(), 0);
}

promise<> relay(stream from, stream to) { co_await to.write(co_await from.read_exactly(10)); }

TEST_P(Owner, ItsRejectionClosesItsStreamsAndNotTheLoop) {
  const auto [other, its_peer] = connected();
  trace_close(near), trace_close(other);
  (void)relay(near, other);
  far.end("short");
  EXPECT_EQ(run(), 0);
  EXPECT_EQ(seen.take(), "failed failed");
  EXPECT_EQ(closed_with, errc::ended_early);
}

TEST_P(Owner, AResetNeverEndsTheProcessWheneverItComes) {
  for (const bool spawned : {true, false}) {
    std::tie(near, far) = connected();
    trace_close(near);
    spawned ? near.spawn(answer) : (void)answer(near);
    near.write("unread, so that closing is a reset");
    near.on<event::error>([&] { (void)answer(near); });
    settle();
    far.close();
    EXPECT_EQ(run(), 0);
    EXPECT_EQ(closed_with, std::errc::connection_reset);
    (void)answer(near);
    EXPECT_EQ(run(), 0);
    EXPECT_EQ(seen.take(), "failed");
  }
}

promise<int> fails_by_itself(stream /*socket*/) { co_return std::errc::io_error; }

TEST_P(Owner, OfAStreamThatIsGoneCannotHideAnErrorOfItsOwn) {
  near.close();
  run();
  (void)fails_by_itself(near);
  support::expect_failure(std::errc::io_error, [&] { run(); });
}

promise<std::string> two_bytes(stream socket, [[maybe_unused]] auto local) {
  co_return co_await socket.read_exactly(2);
}

TEST_P(Owner, AnAwaitedHelperLeavesTheStreamOpenAndCanBeCancelled) {
  far.write("abc");
  EXPECT_EQ(text_of(two_bytes(near, 0)), "ab");
  EXPECT_EQ(rejection_of(fails_by_itself(near)), std::errc::io_error);
  const promise<std::string> hurried = rondo::with_timeout(loop, two_bytes(near, counted.callback()), 1ms);
  EXPECT_EQ(rejection_of(hurried), std::errc::timed_out);
  EXPECT_EQ(counted.alive(), 0);
  settle();
  EXPECT_TRUE(near.writable());
  far.write("d");
  EXPECT_EQ(text_of(two_bytes(near, 0)), "cd");
}

TEST_P(Owner, ClosesItsStreamWhenItsScopeCancelsIt) {
  rondo::scope life{loop};
  trace_close(near);
  life.spawn(answer, near);
  settle();
  life.cancel();
  run();
  EXPECT_EQ(seen.take(), "close");
}

TEST_P(Owner, IsDestroyedOnceWithTheLoopAndNothingMoreIsCalled) {
  const auto [piped, its_peer] = connected();
  const rondo::server server = rondo::tcp::listen(loop, "127.0.0.1", 0).value();
  const promise<stream> accepting = server.accept();
  const promise<> piping = piped.pipe(piped);
  std::size_t most_queued = 0;
  (void)send(its_peer, pattern(plenty), 9, most_queued);
  (void)two_bytes(near, support::when_destroyed([&] { seen.add("local"), near.write("goodbye"); }));
  far.spawn([kept = counted.callback()](stream socket) { return answer(socket); });
  near.on<event::close>(counted.callback());
  near.set_idle_timeout(1h);
  settle();
  rondo::tcp::connect(loop, server.address(), counted.callback());
  far.write("x");
  destroy_loop();
  EXPECT_EQ(seen.take(), "local");
  EXPECT_EQ(counted.alive() + counted.calls(), 0);
  EXPECT_FALSE(accepting.valid() || piping.valid());
}

}  // namespace
