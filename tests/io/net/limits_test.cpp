// Sockets in loops that are short of room, threads or phases, that are observed, or that another loop hosts.

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <memory_resource>
#include <string>
#include <string_view>
#include <thread>
#include <type_traits>
#include <vector>

#include <rondo/inspect/alive_report.hpp>
#include <rondo/net.hpp>

#include "tests/support/faults.hpp"
#include "tests/support/loops.hpp"
#include "tests/support/system.hpp"

namespace {

using namespace std::chrono_literals;
namespace event = rondo::event;
namespace tcp = rondo::tcp;
using rondo::errc;
using rondo::promise;
using rondo::result;
using rondo::stream;
using support::error_of;

struct rationed_memory final : std::pmr::memory_resource {
  void* do_allocate(std::size_t size, std::size_t alignment) override {
    const bool fails = calls_until_failure-- == 0;
    void* const block = (fails ? std::pmr::null_memory_resource() : std::pmr::new_delete_resource())
                            ->allocate(size, alignment);
    bytes += size;
    return block;
  }
  void do_deallocate(void* block, std::size_t size, std::size_t alignment) override {
    bytes -= size;
    std::pmr::new_delete_resource()->deallocate(block, size, alignment);
  }
  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override {
    return this == &other;
  }

  int calls_until_failure = -1;
  std::size_t bytes = 0;
};

struct hosted_policy : support::virtual_policy {
  using clock = rondo::steady_clock;
  using queues = rondo::basic_growing<std::pmr::polymorphic_allocator<>>;
  using pool = rondo::thread_pool<1>;
  using observer = rondo::alive_report;
  static constexpr bool embedded = true;
};

struct Hosted : testing::Test {
  support::descriptor_check no_leak;
  support::lifetimes counted;
  rationed_memory memory;
  rondo::basic_loop<hosted_policy> loop{std::pmr::polymorphic_allocator<>{&memory}};
};

TEST_F(Hosted, SlowLookUpsLeaveThePoolToOtherWorkAndMayBeCancelled) {
  const rondo::server server = tcp::listen(loop, "127.0.0.1", 0).value().unref();
  int answered = 0;
  {
    // An interrupted call is made again, so none returns while this lives.
    const support::injected_fault stall{EINTR,
                                        {.call = "getaddrinfo", .times = support::fault_target::always}};
    const rondo::handle first = tcp::connect(loop, "localhost", server.port(), counted.callback());
    for (int each = 0; each < 100; ++each)
      rondo::dns::lookup(loop, "localhost", [&](const auto& found) { answered += found ? 1 : 0; });
    while (!stall.struck()) std::this_thread::yield();
    first.cancel();
    loop.queue_work([] {}, [&](const result<>& done) { loop.stop(done ? 7 : 1); });
    EXPECT_EQ(loop.run(), 7);
    EXPECT_EQ(answered, 0);
  }
  loop.run();
  EXPECT_EQ(answered, 100);
  EXPECT_EQ(counted.alive() + counted.calls(), 0);
}

TEST_F(Hosted, TheAliveReportNamesTheHandlesThatWait) {
  const int line = __LINE__;
  const rondo::server server = tcp::listen(loop, "127.0.0.1", 0).value();
  const rondo::handle connecting = tcp::connect(loop, server.address(), [](const result<stream>&) {});
  const auto [reading, idle] = rondo::local::pair(loop).value();
  reading.on<event::data>([] {});
  std::string holders;
  for (const rondo::task_info& each : loop.observer().holders())
    holders += std::string{to_string(each.kind)} + std::to_string(each.from.line - line);
  EXPECT_EQ(holders, "server1connect2stream3");
  server.unref(), connecting.cancel(), reading.pause();
  EXPECT_EQ(loop.observer().text(), "");
}

TEST_F(Hosted, ABurstOfListenersIsGivenBackAndTheirNamesStayHarmless) {
  const auto [near, far] = rondo::local::pair(loop).value();
  const rondo::listener survivor = far.on<event::drain>([] {});
  std::vector<rondo::listener> burst(18'000);
  for (rondo::listener& each : burst) each = near.on<event::drain>([] {});
  EXPECT_TRUE(std::ranges::all_of(burst, &rondo::listener::active));
  EXPECT_FALSE(far.off(burst.front()));
  const std::size_t at_the_peak = memory.bytes;
  near.close();
  loop.step();
  loop.trim();
  EXPECT_LT(memory.bytes, at_the_peak / 10);
  for (int each = 0; each < 100; ++each) far.on<event::drain>([] {});
  EXPECT_TRUE(std::ranges::none_of(burst, &rondo::listener::cancel));
  EXPECT_TRUE(survivor.cancel());
}

TEST_F(Hosted, AHandleStopsWaitingHoweverItsLastListenerGoes) {
  const auto expect_to_rest = [&]<class E>(const auto& handle, std::type_identity<E>) {
    const rondo::listener id = handle.template on<E>([] {});
    EXPECT_TRUE(loop.alive() && id.cancel() && !loop.alive());
    rondo::scope{loop}.on<E>(handle, [] {});
    EXPECT_FALSE(loop.alive());
    rondo::once<E>(loop, handle).cancel();
    EXPECT_FALSE(loop.step().alive);
    handle.unref();
  };
  const rondo::udp::socket socket = rondo::udp::bind(loop, "127.0.0.1", 0).value();
  expect_to_rest(socket, std::type_identity<event::datagram>{});
  expect_to_rest(rondo::watch_descriptor(loop, socket.native_handle()).value(),
                 std::type_identity<event::readable>{});
  expect_to_rest(rondo::local::pair(loop).value().first, std::type_identity<event::data>{});
}

#if RONDO_OS_LINUX || RONDO_OS_KQUEUE
TEST_F(Hosted, AHostThatWaitsIsWokenForWhatIsDoneToAStream) {
  const auto [near, far] = rondo::local::pair(loop).value();
  const auto wakes_for = [&](auto deed) {
    for (int lap = 0; lap < 5; ++lap) loop.step();
    const rondo::host_wait wanted = loop.prepare_wait();
    const bool slept = wanted.timeout > 1h && !support::is_readable(wanted.descriptor, 0ms);
    deed();
    return slept && support::is_readable(wanted.descriptor, 0ms);
  };
  EXPECT_TRUE(wakes_for([socket = near] { socket.write("ab"); }));
  EXPECT_TRUE(wakes_for([socket = far] { socket.read(1); }));
  EXPECT_TRUE(wakes_for([&, socket = far] { socket.on<event::data>(counted.callback()); }));
  EXPECT_TRUE(wakes_for([socket = near] { (void)rondo::os::send(socket.native_handle(), "c"); }));
  EXPECT_TRUE(wakes_for([socket = near] { socket.set_idle_timeout(30min); }));
  near.set_idle_timeout(0s);
  EXPECT_TRUE(wakes_for([socket = near] { socket.close(); }));
  EXPECT_EQ(counted.calls(), 2);
}
#endif

#if RONDO_OS_LINUX
TEST_F(Hosted, LocalClientsWaitForRoomInAFullBacklog) {
  const std::string name = std::string{'\0'} + "rondo-backlog-" + std::to_string(::getpid());
  const rondo::server server = rondo::local::listen(loop, name).value().unref();
  ASSERT_TRUE(rondo::os::listen(server.native_handle(), 1));
  server.on<event::connection>([] {});
  int connected = 0;
  for (int each = 0; each < 6; ++each)
    rondo::local::connect(loop, name, [&](const result<stream>& made) { connected += made ? 1 : 0; });
  loop.run();
  EXPECT_EQ(connected, 6);
}
#endif

promise<> shout(stream socket) {
  while (const auto line = co_await socket.read_line()) co_await socket.write(*line + "!");
}

promise<std::string> ask(rondo::scope& life, std::string text) {
  const result<rondo::server> server = tcp::listen(life, "127.0.0.1", 0);
  if (!server) co_return server.error();
  const std::vector both{server->address(), rondo::address{}};
  const stream client = co_await tcp::connect(life, both, {.attempt_delay = 1h});
  rondo::deferred<stream> accepted{life};
  server->on<event::error>([accepted](const rondo::error& why) { accepted.reject(why); });
  const stream served = co_await rondo::race(life, server->accept(), accepted.promise());
  served.spawn(shout);
  client.set_idle_timeout(1h);
  client.end(text);
  co_return co_await client.read_all();
}

/// Whether a whole exchange has worked. If not, it has come to an end, and has made up no bytes.
bool exchanges(auto& loop) {
  const std::string text(3000, 'x');
  rondo::scope life{loop};
  std::string answer;
  (void)rondo::detail::capture([&] {
    const promise<> over = ask(life, text).then([&](const std::string& all) { answer = all; }, [] {});
    while (over.is_pending()) (void)rondo::detail::capture([&] { loop.step(); });
  });
  EXPECT_TRUE((text + '!').starts_with(answer));
  return answer == text + '!';
}

#if RONDO_EXCEPTIONS
TEST(OutOfMemory, IsAnErrorThatLeaksNothingAndLeavesTheLoopUsable) {
  int failures = 0;
  for (std::size_t padding = 16; padding < 4096; padding += 48)
    for (int allowed = 0;; ++allowed) {
      const support::descriptor_check no_leak;
      rationed_memory memory;
      {
        rondo::basic_loop<hosted_policy> loop{std::pmr::polymorphic_allocator<>{&memory}};
        for (std::size_t used = 0; used < padding; used += 16) (void)loop.core().memory->allocate(16);
        memory.calls_until_failure = allowed;
        const bool worked = exchanges(loop);
        ASSERT_TRUE(worked || memory.calls_until_failure < 0);
        if (memory.calls_until_failure >= 0) break;
        failures += worked ? 0 : 1;
        ASSERT_TRUE(exchanges(loop)) << padding << ", " << allowed;
      }
      ASSERT_EQ(memory.bytes, 0U) << padding << ", " << allowed;
    }
  EXPECT_GT(failures, 200);
}
#endif

struct small_policy : support::virtual_policy {
  using clock = rondo::manual_clock;
  using queues = rondo::fixed<8, 32, 32768>;
  using pool = rondo::no_pool;
};

struct Fixed : support::descriptor_check, support::loop_test<small_policy> {};

TEST_F(Fixed, WithNoSlotLeftRefusesNewHandlesAndStillClosesOldOnes) {
  const auto [near, far] = rondo::local::pair(loop).value();
  const rondo::server server = tcp::listen(loop, "127.0.0.1", 0).value().unref();
  while (const rondo::timer ballast = loop.set_timeout(1h, [] {})) ballast.unref();
  EXPECT_EQ(error_of(tcp::listen(loop, "127.0.0.1", 0)), errc::no_room);
  EXPECT_EQ(error_of(rondo::local::pair(loop)), errc::no_room);
  EXPECT_FALSE(tcp::connect(loop, server.address(), counted.callback()));
  near.on<event::close>(seen.says("close"));
  far.on<event::data>([&](const event::data& got) { seen.add(got.bytes); });
  near.end("sent");
  loop.run();
  EXPECT_EQ(seen.take(), "sent close");
  EXPECT_EQ(counted.alive() + counted.calls(), 0);
}

TEST_F(Fixed, AConnectionWithNoSlotIsRefusedVisiblyAndTheServerGoesOn) {
  const rondo::server server = tcp::listen(loop, "127.0.0.1", 0).value();
  const auto note = [&](const rondo::error& why) {
    seen.add(why == errc::no_room ? "no_room" : why.message());
    loop.stop();
  };
  const auto connect = [&] {
    EXPECT_TRUE(tcp::connect(loop, server.address(), [&](const result<stream>& made) {
      if (!made) note(made.error());
    }));
  };
  connect();
  rondo::scope ballast{loop};
  while (ballast.set_timeout(1h, [] {})) continue;
  loop.run();
  while (ballast.set_timeout(1h, [] {})) continue;
  server.on<event::error>(note);
  server.on<event::connection>([&] { seen.add("connection"), server.close(); });
  loop.run();
  ballast.cancel();
  loop.clock().advance(20ms);
  connect();
  loop.run();
  EXPECT_EQ(seen.take(), "no_room no_room connection");
}

TEST_F(Fixed, AServerWithNeitherSlotsNorDescriptorsRestsBetweenItsTries) {
  const rondo::server server = tcp::listen(loop, "127.0.0.1", 0).value();
  server.on<event::error>(seen.says("error"));
  server.on<event::connection>([&] { seen.add("connection"), server.close(); });
  const rondo::os::descriptor client = rondo::os::open_socket(AF_INET, SOCK_STREAM).value();
  ASSERT_TRUE(rondo::os::start_connecting(client.native(), server.address().native()));
  ASSERT_TRUE(support::is_readable(server.native_handle(), support::for_ever));
  rondo::scope ballast{loop};
  for (int tries = 0; tries < 3; ++tries, loop.clock().advance(20ms)) {
    const support::injected_fault second{EMFILE, {.call = "accept"}};
    const support::injected_fault first{EMFILE, {.call = "accept"}};
    for (int laps_after = 0; laps_after < 5; laps_after += first.struck() ? 1 : 0) {
      while (ballast.set_timeout(1h, [] {})) continue;
      loop.step();
    }
    ASSERT_FALSE(second.struck());
  }
  ballast.cancel();
  loop.run();
  EXPECT_EQ(seen.take(), "error connection");
}

TEST_F(Fixed, AServerSparesItselfTheAcceptThatWouldFindNobody) {
  const rondo::server server = tcp::listen(loop, "127.0.0.1", 0).value();
  const support::injected_fault second{EAGAIN, {.call = "accept", .after = 1}};
  const promise<stream> accepted = server.accept();
  server.on<event::connection>([] {});
  ASSERT_TRUE(tcp::connect(loop, server.address(), [](const result<stream>&) {}));
  while (accepted.is_pending()) loop.step();
  EXPECT_EQ(second.struck(), RONDO_OS_WINDOWS == 1);
}

TEST_F(Hosted, AServerAcceptsACrowdWithoutLookingBeforeEach) {
  const rondo::server server = tcp::listen(loop, "127.0.0.1", 0).value();
  constexpr int crowd = 10;
  int connected = 0;
  for (int each = 0; each < crowd; ++each)
    tcp::connect(loop, server.address(), [&](const result<stream>&) { ++connected; });
  while (connected < crowd) loop.step();
  const support::injected_fault in_vain{EAGAIN, {.call = "accept", .after = crowd}};
  int accepted = 0;
  server.on<event::connection>([&] { ++accepted; });
  while (accepted < crowd) loop.step();
  EXPECT_TRUE(in_vain.struck());
}

TEST_F(Fixed, AWriteThatDoesNotFitClosesTheStreamAndSaysWhy) {
  const auto [near, far] = rondo::local::pair(loop).value();
  near.on<event::error>(
      [&](const rondo::error& why) { seen.add(why == errc::no_room ? "no_room" : "other"); });
  EXPECT_TRUE(near.write(std::string(1'000'000, 'x')).closed());
  loop.run();
  EXPECT_EQ(seen.take(), "no_room");
}

TEST_F(Fixed, BytesEitherWayPutOffTheIdleTimeoutAndZeroTurnsItOff) {
  const auto [near, far] = rondo::local::pair(loop).value();
  std::size_t on_the_way = 0;
  const auto after = [&](std::chrono::seconds time) {
    while (on_the_way != 0) loop.step();
    loop.clock().advance(time);
    loop.step();
    return seen.take();
  };
  near.on<event::data>([&](const event::data& got) { on_the_way -= got.bytes.size(); });
  near.on<event::timeout>(seen.says("timeout"));
  near.set_idle_timeout(10s);
  EXPECT_EQ(after(9s), "");
  on_the_way = 2;
  far.write("in");
  EXPECT_EQ(after(9s), "");
  near.write("out");
  while (near.queued() != 0) loop.step();
  EXPECT_EQ(after(9s), "");
  EXPECT_EQ(after(1s), "timeout");
  near.set_idle_timeout(0s);
  EXPECT_EQ(after(1h), "");
  EXPECT_TRUE(near.is_open());
}

TEST(FixedArena, OfAnySizeWorksOrRefuses) {
  int worked = 0;
  int refused = 0;
  for (std::size_t taken = 16; taken < 32768; taken += 80) {
    const support::descriptor_check no_leak;
    rondo::basic_loop<small_policy> loop;
    ASSERT_NE(loop.core().memory->allocate(taken), nullptr);
    ++(exchanges(loop) ? worked : refused);
  }
  EXPECT_TRUE(worked > 20 && refused > 20) << worked << ", " << refused;
}

struct without_close_phase : small_policy {
  using phases = rondo::phase_list<rondo::phase::timers, rondo::phase::pending, rondo::phase::poll>;
};

TEST(MissingPhase, IsNotSupportedThroughALoopRef) {
  const support::descriptor_check no_leak;
  rondo::basic_loop<without_close_phase> own;
  const rondo::loop_ref loop = own;
  EXPECT_EQ(error_of(tcp::listen(loop, "127.0.0.1", 0)), errc::not_supported);
  EXPECT_EQ(error_of(rondo::local::pair(loop)), errc::not_supported);
  support::expect_failure(errc::not_supported,
                          [&] { rondo::local::connect(loop, "", [](const result<stream>&) {}); });
}

}  // namespace
