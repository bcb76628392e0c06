#include <algorithm>
#include <array>
#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <rondo/io/net/udp.hpp>

#include "tests/support/build.hpp"
#include "tests/support/dice.hpp"
#include "tests/support/faults.hpp"
#include "tests/support/pollers.hpp"

namespace {

using namespace std::chrono_literals;
namespace event = rondo::event;
namespace udp = rondo::udp;
using support::fault_target;
using support::injected_fault;
using datagrams = std::vector<std::string>;

const std::string& loopback = support::loopback_interface;
constexpr const char* send_call = RONDO_OS_WINDOWS ? "sendmsg" : "sendmmsg";
constexpr const char* group = "239.255.77.1";

rondo::address at(std::string_view host, int port) { return rondo::address::parse(host, port).value(); }

template <class T>
std::string message_of(const rondo::result<T>& outcome) {
  return outcome ? "no error" : outcome.error().message();
}

int option_of(const udp::socket& socket, int level, int name) {
  return support::option_of(socket.native_handle(), level, name);
}

/// Each differs from its neighbours, unless it is empty.
datagrams numbered(std::size_t count, std::size_t size, datagrams before = {}) {
  while (count-- != 0) before.emplace_back(size, static_cast<char>('a' + before.size() % 26));
  return before;
}

void send_all(const udp::socket& from, const datagrams& all, const rondo::address& to) {
  for (const std::string& each : all) EXPECT_FALSE(from.send(each, to).refused());
}

/// Adds what arrives to `got`, and closes the socket once that holds `count`.
void gather(const udp::socket& socket, datagrams& got, std::size_t count) {
  socket.on<event::datagram>([socket, &got, count](const event::datagram& next) {
    got.emplace_back(next.bytes);
    if (got.size() == count) socket.close();
  });
}

void echo(const udp::socket& socket) {
  socket.unref().on<event::datagram>(
      [socket](const event::datagram& next) { socket.send(next.bytes, next.from); });
}

/// Waits for a datagram without running the loop.
bool is_readable(const udp::socket& socket, std::chrono::milliseconds within) {
  return support::is_readable(socket.native_handle(), within);
}

struct Udp : support::poller_test {
  udp::socket bound(const udp::options& chosen = {}, std::string_view host = "127.0.0.1", int port = 0) {
    return udp::bind(loop, host, port, chosen).value();
  }

  void note_errors(const udp::socket& socket) {
    socket.on<event::error>([this](const rondo::error& why) { errors.push_back(why); });
  }

  void expect_to_arrive(const datagrams& all, const udp::socket& from, const udp::socket& to) {
    got.clear();
    gather(to, got, all.size());
    send_all(from, all, to.address());
    run();
    EXPECT_TRUE(got == all);
  }

  udp::socket receiver = bound({.receive_buffer = 1 << 20});
  udp::socket sender = bound();
  datagrams got;
  std::vector<rondo::error> errors;
};
SUPPORT_ON_EVERY_POLLER(Udp);

TEST_P(Udp, TellsBytesAndSenderInThePollPhaseAndThenCloses) {
  receiver.on<event::datagram>([&](const event::datagram& next) {
    EXPECT_EQ(next.from, sender.address());
    EXPECT_FALSE(next.truncated);
    EXPECT_EQ(current_phase(), "poll");
    if (next.bytes.empty()) receiver.close();
    seen.add('[' + std::string{next.bytes} + ']');
    loop.next_tick(seen.says("tick"));
  });
  receiver.on<event::close>(seen.says("close"));
  send_all(sender, {"one", "two", "", "unheard"}, receiver.address());
  EXPECT_EQ(seen.take(), "");
  run();
  EXPECT_EQ(seen.take(), "[one] tick [two] tick [] tick close");
  EXPECT_TRUE(receiver.send("late", sender.address()).closed());
  EXPECT_EQ(receiver.port(), 0);
  EXPECT_EQ(support::error_of(receiver.set_hops(1)), rondo::errc::closed);
}

TEST_P(Udp, ReadsAndKeepsTheLoopAliveOnlyWhileSomethingListens) {
  EXPECT_FALSE(alive());
  sender.send("early", receiver.address());
  run();
  gather(receiver, got, 1);
  receiver.unref();
  EXPECT_FALSE(alive());
  receiver.ref();
  run();
  EXPECT_EQ(got, datagrams{"early"});
}

TEST_P(Udp, KeepsTheBoundsAndOrderOfRunsAndSingles) {
  datagrams all = numbered(1, 65507, numbered(3, 0, numbered(150, 8)));
  support::dice dice{1};
  for (int runs = 0; runs < 20; ++runs) all = numbered(1 + dice.below(4U), dice.below(1500U), all);
  expect_to_arrive(numbered(3, 30000, all), sender, receiver);
}

#if RONDO_OS_LINUX
TEST_P(Udp, SplitsAPacketWhoseLastDatagramIsShorter) {
  ASSERT_TRUE(rondo::os::set_option(sender.native_handle(), SOL_UDP, UDP_SEGMENT, 3));
  gather(receiver, got, 3);
  sender.send("onetwo3", receiver.address());
  run();
  EXPECT_EQ(got, (datagrams{"one", "two", "3"}));
}

TEST_P(Udp, RunsStayApartForAReceiverThatKnowsNothingOfThem) {
  ASSERT_TRUE(rondo::os::set_option(receiver.native_handle(), SOL_UDP, UDP_GRO, 0));
  expect_to_arrive(numbered(100, 10), sender, receiver);
}

TEST_P(Udp, SendsOneByOneWhereRunsAreRefused) {
  note_errors(sender);
  ASSERT_TRUE(rondo::os::set_option(sender.native_handle(), SOL_SOCKET, SO_NO_CHECK, 1));
  expect_to_arrive(numbered(70, 5, numbered(70, 10)), sender, receiver);
  EXPECT_TRUE(errors.empty());

  const injected_fault old_kernel{ENOPROTOOPT, {.call = "getsockopt"}};
  const injected_fault third_call{EPERM, {.call = "sendmmsg", .after = 2}};
  expect_to_arrive(numbered(100, 10), bound(), bound());
  EXPECT_TRUE(old_kernel.struck());
}
#endif

TEST_P(Udp, MarksWhatItCuts) {
  const udp::socket strict = bound({.longest_received = 3});
  strict.on<event::datagram>([&](const event::datagram& next) {
    seen.add(std::string{next.bytes} + (next.truncated ? "…" : ""));
    if (next.bytes == "end") strict.close();
  });
  send_all(sender, {"first", "again", "end"}, strict.address());
  run();
  EXPECT_EQ(seen.take(), "fir… aga… end");
}

TEST_P(Udp, APauseInABatchLosesNothingAndSleeps) {
  const datagrams all = numbered(40, 4);
  gather(receiver, got, all.size());
  receiver.once<event::datagram>([&] { receiver.pause(); });
  send_all(sender, all, receiver.address());
  run();
  EXPECT_TRUE(receiver.paused());
  EXPECT_EQ(got.size(), 1U);
  sender.send("unread", receiver.address());
  expect_to_sleep();
  receiver.resume();
  EXPECT_EQ(got.size(), 1U);
  run();
  EXPECT_EQ(got, all);
}

TEST_P(Udp, ABurstIsSpreadOverLaps) {
  gather(receiver, got, 900);
  send_all(sender, numbered(900, 1), receiver.address());
  for (std::size_t before = 0; receiver.is_open(); before = got.size()) {
    step();
    EXPECT_LE(got.size() - before, 256U);
  }
}

#if RONDO_OS_LINUX  // the others have no call for several
TEST_P(Udp, TheSendsOfACallbackAndTheAnswersToABatchTakeOneCallEach) {
  const datagrams all = numbered(20, 2, numbered(20, 1));
  const injected_fault third_call{EPERM, {.call = "sendmmsg", .after = 2}};
  echo(receiver);
  gather(sender, got, all.size());
  send_all(sender, all, receiver.address());
  run();
  EXPECT_EQ(got, all);
}
#endif

TEST_P(Udp, AStopOrABudgetHoldsBackNoAnswer) {
  echo(receiver);
  receiver.ref().once<event::datagram>([&] { stop(); });
  send_all(sender, numbered(9, 1), receiver.address());
  run();
  EXPECT_EQ(receiver.queued(), 0U);
  EXPECT_TRUE(is_readable(sender, 10s));
  receiver.on<event::datagram>(seen.says("next"));
  for (int steps = 0; steps < 4; ++steps) {
    step(0ns);
    EXPECT_EQ(receiver.queued(), 0U);
  }
  EXPECT_NE(seen.take(), "");
}

TEST_P(Udp, ClosingOrDestroyingTheLoopSendsWhatIsQueued) {
  auto other = GetParam().make_loop();
  udp::open(other->ref())->send("destroyed", receiver.address());
  other.reset();
  sender.send("closed", receiver.address());
  sender.close();
  gather(receiver, got, 2);
  run();
  EXPECT_EQ(got, (datagrams{"destroyed", "closed"}));
}

TEST_P(Udp, AFullKernelCongestsThenRefusesThenDrainsOnce) {
  const udp::socket small = bound({.high_water_mark = 200, .queue_limit = 300});
  const datagrams all = numbered(3, 36);
  note_errors(small);
  small.on<event::drain>(seen.says("drain"));
  {
    const injected_fault full{EAGAIN, {.call = send_call, .times = fault_target::always}};
    EXPECT_TRUE(small.send(all[0], receiver.address()));
    EXPECT_TRUE(small.send(all[1], receiver.address()).congested());
    EXPECT_TRUE(small.send(all[2], receiver.address()).congested());
    EXPECT_TRUE(small.send("", receiver.address()).refused());
    step(), step();
    EXPECT_EQ(small.queued(), 3U);
    EXPECT_EQ(seen.take(), "");
  }
  gather(receiver, got, all.size());
  run();
  EXPECT_EQ(got, all);
  EXPECT_EQ(seen.take(), "drain");
  EXPECT_EQ(errors, std::vector<rondo::error>{std::errc::no_buffer_space});
}

rondo::promise<void> flood(udp::socket from, rondo::address to) {
  for (;;) co_await from.send("", to);
}

TEST_P(Udp, ASenderThatNeverHasToWaitStillLetsTheLoopTurn) {
  const rondo::promise<void> flooding = flood(sender, receiver.address());
  flooding.catch_error([&](const rondo::error& why) { errors.push_back(why); });
  loop.set_immediate([&] { sender.close(); });
  run();
  EXPECT_EQ(errors, std::vector<rondo::error>{rondo::errc::cancelled});
}

TEST_P(Udp, ASenderThatWaitsLearnsWhyItsSocketClosed) {
  flood(sender, receiver.address()).catch_error([&](const rondo::error& why) { errors.push_back(why); });
  sender.close(std::errc::network_down);
  run();
  EXPECT_EQ(errors, std::vector<rondo::error>{std::errc::network_down});
}

TEST_P(Udp, ADatagramThatFailsIsToldAndSparesTheOthers) {
  note_errors(sender);
  gather(receiver, got, 2);
  sender.send("before", receiver.address());
  EXPECT_TRUE(sender.send(std::string(65508, 'x'), receiver.address()).refused());
  EXPECT_TRUE(sender.send("local", rondo::address::of_path("socket").value()).refused());
  sender.send("no peer");
  send_all(sender, numbered(2, 1), at("127.0.0.1", 0));
  sender.send("after", receiver.address());
  EXPECT_TRUE(errors.empty());
  run();
  EXPECT_EQ(got, (datagrams{"before", "after"}));
  using enum std::errc;
  ASSERT_EQ(errors,
            (std::vector<rondo::error>{message_size, address_family_not_supported,
                                       destination_address_required, invalid_argument, invalid_argument}));
  EXPECT_EQ(errors.back().message(), "send '127.0.0.1:0': Invalid argument");
  EXPECT_TRUE(sender.is_open());
}

TEST_P(Udp, ErrorsThatNobodyHearsMakeOneLine) {
  testing::internal::CaptureStderr();
  send_all(sender, numbered(100, 1), at("127.0.0.1", 0));
  EXPECT_EQ(run(), 0);
  const std::string printed = testing::internal::GetCapturedStderr();
  EXPECT_EQ(std::ranges::count(printed, '\n'), 1) << printed;
  EXPECT_NE(printed.find("127.0.0.1:0"), std::string::npos);
}

TEST_P(Udp, AConnectedSocketHearsOfARefusalAndLivesOn) {
  if (support::is_wine()) GTEST_SKIP() << "under Wine no refusal arrives";
  // The port stays ours, and refuses all but its own peer.
  const udp::socket deaf = udp::connect(loop, sender.address()).value();
  const udp::socket client = udp::connect(loop, deaf.address()).value();
  EXPECT_EQ(client.peer_address().value(), deaf.address());
  note_errors(client);
  client.on<event::datagram>(seen.says("datagram"));
  client.once<event::error>([&] { client.pause(); });
  client.send("told by reading");
  run();
  client.send("told by the next send");
  run();
  expect_to_sleep();
  ASSERT_TRUE(rondo::os::start_connecting(deaf.native_handle(), client.address().native()));
  gather(deaf, got, 1);
  client.send("arrives");
  run();
  EXPECT_EQ(got, datagrams{"arrives"});
  EXPECT_EQ(errors, std::vector<rondo::error>(2, std::errc::connection_refused));
  EXPECT_EQ(seen.take(), "");
}

TEST_P(Udp, ReceivesWaitInTurnAndOneThatIsCancelledTakesNothing) {
  const auto note = [&](const udp::datagram& next) {
    seen.add(next.bytes);
    EXPECT_EQ(next.from, sender.address());
  };
  rondo::with_timeout(loop, receiver.receive(), 0ms).then(note).catch_error(seen.says("late"));
  run();
  receiver.receive().then(note);
  receiver.receive().then(note);
  send_all(sender, {"one", "two", "six"}, receiver.address());
  run();
  EXPECT_EQ(seen.take(), "late one two");
  receiver.receive().then(note);
  run();
  EXPECT_EQ(seen.take(), "six");
}

TEST_P(Udp, ClosingRejectsAReceive) {
  const auto note = [&](const rondo::error& why) { errors.push_back(why); };
  receiver.receive().then([](const udp::datagram&) {}).catch_error(note);
  receiver.close();
  receiver.receive().then([](const udp::datagram&) {}).catch_error(note);
  run();
  EXPECT_EQ(errors, (std::vector<rondo::error>{rondo::errc::cancelled, rondo::errc::closed}));
}

TEST_P(Udp, AListenerMayDestroyItsScope) {
  const support::descriptor_check no_leak;
  std::optional<rondo::scope> owner{loop};
  const udp::socket owned = udp::bind(*owner, "127.0.0.1", 0).value();
  owned.on<event::datagram>([&](const event::datagram& next) {
    owned.send("last", receiver.address());
    owner.reset();
    seen.add(next.bytes);
  });
  send_all(sender, {"one", "two"}, owned.address());
  gather(receiver, got, 1);
  run();
  EXPECT_EQ(seen.take(), "one");
}

TEST_P(Udp, SpeaksIpv6) {
  const rondo::result<udp::socket> six = udp::bind(loop, "::1", 0, {.receive_buffer = 1 << 20});
  if (!six) GTEST_SKIP() << six.error();
  const udp::socket from = udp::open(loop, rondo::family::ipv6).value();
  six->once<event::datagram>(
      [&](const event::datagram& next) { EXPECT_EQ(next.from, at("::1", from.port())); });
  expect_to_arrive(numbered(1, 65527, numbered(5, 9)), from, *six);
  expect_to_arrive(numbered(5, 9), from, receiver);

#if RONDO_OS_LINUX
  // Too long for the route's packets, these cannot go as a run.
  ASSERT_TRUE(rondo::os::set_option(from.native_handle(), IPPROTO_IPV6, IPV6_MTU, 1280));
  expect_to_arrive(numbered(5, 2000), from, bound({}, "::1"));
#endif

  EXPECT_EQ(option_of(bound({.ipv6_only = true}, "::1"), IPPROTO_IPV6, IPV6_V6ONLY), 1);
  if (support::is_emulated) GTEST_SKIP() << support::no_multicast;
  EXPECT_TRUE(from.set_multicast_hops(0) && from.set_hops(7) && from.set_multicast_interface(loopback));
  EXPECT_EQ(option_of(from, IPPROTO_IPV6, IPV6_MULTICAST_HOPS), 0);
  EXPECT_EQ(option_of(from, IPPROTO_IPV6, IPV6_UNICAST_HOPS), 7);
  EXPECT_EQ(option_of(from, IPPROTO_IPV6, IPV6_MULTICAST_IF),
            static_cast<int>(rondo::os::interface_index(loopback.c_str())));
  EXPECT_TRUE(from.join("ff01::77", loopback) && from.leave("ff01::77%" + loopback));
  EXPECT_FALSE(from.leave("ff01::77", loopback));
}

#if !RONDO_OS_WINDOWS  // which binds no socket to a broadcast address or a group
TEST_P(Udp, BroadcastsOnlyIfAsked) {
  const udp::socket first = bound({.reuse_address = true}, "127.255.255.255");
  const udp::socket second = bound({.reuse_address = true}, "127.255.255.255", first.port());
  note_errors(sender);
  sender.send("refused", first.address());
  datagrams also;
  gather(second, also, 3);
  expect_to_arrive(numbered(3, 5), bound({.broadcast = true}), first);
  EXPECT_EQ(also, got);
  EXPECT_EQ(errors, std::vector<rondo::error>{std::errc::permission_denied});
}

TEST_P(Udp, MulticastReachesTheMembersAlone) {
  if (support::is_emulated) GTEST_SKIP() << support::no_multicast;
  const udp::socket stays = bound({.reuse_address = true}, group);
  const udp::socket leaves = bound({.reuse_address = true}, group, stays.port());
  ASSERT_TRUE(sender.set_multicast_interface("127.0.0.1") && sender.set_multicast_hops(0));
  ASSERT_TRUE(stays.join(group, "127.0.0.1") && leaves.join(group, loopback) &&
              leaves.leave(group, loopback));
  expect_to_arrive(numbered(3, 5), sender, stays);
#ifndef RONDO_PLAIN_POSIX  // Linux needs an option of its own for this
  EXPECT_FALSE(is_readable(leaves, 0ms));
#endif
  EXPECT_TRUE(sender.set_multicast_loopback(false));
  EXPECT_EQ(option_of(sender, IPPROTO_IP, IP_MULTICAST_LOOP), 0);
  EXPECT_EQ(option_of(sender, IPPROTO_IP, IP_MULTICAST_TTL), 0);
}
#endif

TEST_P(Udp, AChangeOfOptionsFollowsWhatWasSentBeforeIt) {
  sender.send("first", receiver.address());
  EXPECT_TRUE(sender.set_hops(9));
  EXPECT_TRUE(is_readable(receiver, 10s));
  EXPECT_EQ(option_of(sender, IPPROTO_IP, IP_TTL), 9);
}

TEST_P(Udp, TakesOptionsAndNamesWhatIsWrong) {
  const udp::socket sized = bound({.receive_buffer = 5000, .send_buffer = 6000});
  EXPECT_THAT(option_of(sized, SOL_SOCKET, SO_RCVBUF), testing::AnyOf(5000, 10000));  // Linux doubles them
  EXPECT_THAT(option_of(sized, SOL_SOCKET, SO_SNDBUF), testing::AnyOf(6000, 12000));
#if RONDO_OS_WINDOWS
  EXPECT_EQ(support::error_of(udp::bind(loop, "127.0.0.1", 0, {.reuse_port = true})),
            rondo::errc::not_supported);
  EXPECT_TRUE(sender.set_multicast_interface("127.0.0.1") && sender.set_multicast_loopback(false));
  EXPECT_EQ(option_of(sender, IPPROTO_IP, IP_MULTICAST_LOOP), 0);
  EXPECT_TRUE(sender.join(group, "127.0.0.1") && sender.leave(group, "127.0.0.1"));
#else
  const udp::socket shared = bound({.reuse_port = true});
  EXPECT_EQ(udp::connect(loop, receiver.address(), {.reuse_port = true, .from = shared.address()})->address(),
            shared.address());
#endif
  EXPECT_EQ(message_of(udp::bind(loop, sender.address())),
            "bind '" + sender.address().to_string() + "': Address already in use");
  EXPECT_EQ(message_of(udp::bind(loop, "nowhere", 1)), "bind 'nowhere:1': not an IPv4 or IPv6 address");
  EXPECT_EQ(message_of(udp::connect(loop, "::1", 65536)),
            "connect '[::1]:65536': the port is not from 0 to 65535");
  EXPECT_EQ(support::error_of(udp::open(loop, rondo::family::local)),
            std::errc::address_family_not_supported);
  EXPECT_EQ(message_of(sender.join(group, "none9")), "join '239.255.77.1 on none9': No such device");
  if (support::is_emulated) GTEST_SKIP() << support::no_multicast;
  EXPECT_EQ(message_of(sender.join("127.0.0.1", loopback)),
            "join '127.0.0.1 on " + loopback + "': Invalid argument");
  EXPECT_EQ(message_of(sender.set_multicast_hops(256)), "multicast hops '256': Invalid argument");
}

TEST_P(Udp, NoFaultLosesOrDoublesADatagram) {
  const datagrams all = numbered(20, 1, numbered(2, 0, numbered(3, 30000)));
  const auto scenario = [&](const injected_fault& fault) {
    const auto own = (support::faults_held_back{}, GetParam().make_loop());
    const rondo::result<udp::socket> server = udp::bind(own->ref(), "127.0.0.1", 0);
    const rondo::result<udp::socket> client = server ? udp::connect(own->ref(), server->address()) : server;
    EXPECT_TRUE(client || !fault.harmless());
    if (!client) return;
    bool failed = false;
    for (const udp::socket& each : {*server, *client})
      each.on<event::close>(
          [&](const event::close& last) { failed |= last.error.has_value(), client->close(); });
    got.clear();
    echo(*server);
    gather(*client, got, all.size());
    for (const std::string& each : all) client->send(each);
    own->run();
    EXPECT_TRUE(failed ? !fault.harmless() : got == all);
  };
  support::with_each_fault(scenario);
}

TEST(DatagramQueue, ASmallArenaReceivesAMessageAtATimeAndTellsWhatItCannotKeep) {
  struct scarce final : rondo::detail::arena {
    void* obtain(std::size_t bytes) override { return bytes <= 1024 ? &(blocks.at(used++)) : nullptr; }
    void give_back(void* /*block*/, std::size_t /*bytes*/) noexcept override {}
    std::array<std::array<std::max_align_t, 1024 / sizeof(std::max_align_t)>, 2> blocks{};
    std::size_t used = 0;
  } memory;
  const auto own = support::pollers().front().make_loop();
  const udp::socket socket = udp::bind(own->ref(), "127.0.0.1", 0).value();
  send_all(socket, {std::string(2000, 'x'), "kept"}, socket.address());
  own->run();

  rondo::detail::landing_area area;
  rondo::detail::datagram_queue inbox{memory};
  const auto receive = [&] {
    EXPECT_TRUE(is_readable(socket, 10s));
    return support::error_of(area.receive(socket.native_handle(), memory, inbox));
  };
  EXPECT_EQ(receive(), rondo::errc::no_room);
  EXPECT_EQ(receive(), std::nullopt);
  EXPECT_EQ(inbox.bytes(), "kept");
  EXPECT_EQ(inbox.count(), 1U);
}

TEST_P(Udp, ADatagramThatFindsNoRoomIsToldOfThoughNothingElseFitsEither) {
  const udp::socket socket = bound();
  std::vector<rondo::error> told;
  socket.on<event::error>([&](const rondo::error& why) { told.push_back(why); });
  const support::loops_full full;
  for (std::size_t round = 1; round <= 2; ++round) {
    EXPECT_TRUE(socket.send("lost", socket.address()).refused());
    run();
    ASSERT_EQ(told.size(), round);
    EXPECT_EQ(told.back(), rondo::errc::no_room);
  }
}

}  // namespace
