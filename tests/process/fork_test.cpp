// Forked children, their channels, and the cluster that stands on them.

#include <chrono>
#include <csignal>
#include <fstream>
#include <list>
#include <optional>
#include <string>

#include <rondo/process/cluster.hpp>

#include "tests/process/child_helpers.hpp"
#include "tests/support/temporary_directory.hpp"

namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;
namespace cluster = rondo::cluster;
namespace event = rondo::event;
using rondo::result;
using rondo::shell;

std::string peer() { return rondo::process::env("FORK_PEER").value_or("tests/process/fork_peer"); }

TEST(JsonScan, KnowsJson) {
  for (const char* text :
       {"0", "-0.5e+10", " null ", R"("\u00e9\"\/é")", "[]", "{ }", R"([1,{"a":[true,false]},"x"])"})
    EXPECT_TRUE(rondo::detail::json_scan{text}.is_valid()) << text;
  for (const char* text :
       {"",      "1\n2",    "{}\n{}",      "\"a\nb\"", "01",     "1.",  "-",       "-true",
        "1e",    "+1",      "nul",         "[1,]",     "[1}",    "[",   "{\"a\"}", "{\"a\":1,}",
        "{a:1}", R"("\x")", R"("\u12g4")", "\"\\",     "\"open", "1,2", "'a'"})
    EXPECT_FALSE(rondo::detail::json_scan{text}.is_valid()) << text;
  EXPECT_FALSE(rondo::detail::json_scan{"1\0"s}.is_valid());
  EXPECT_TRUE(rondo::detail::json_scan{std::string(100'000, '[') + std::string(100'000, ']')}.is_valid());
}

TEST(JsonScan, FindsInternalCommandsInAnySpelling) {
  for (const char* text : {R"({"cmd":"NODE_X"})", R"({"a":{"cmd":1}, "cmd" : "NODE_X"})",
                           R"({"\u0063md":"N\u004fDE\u005FX"})"}) {
    EXPECT_EQ(rondo::detail::json_scan{text}.internal_command(), "NODE_X") << text;
    EXPECT_TRUE(rondo::detail::json_scan::may_be_internal(text)) << text;
  }
  for (const char* text : {R"({"a":{"cmd":"NODE_X"}})", R"({"cmd":["NODE_X"]})", R"([{"cmd":"NODE_X"}])",
                           R"({"a":"cmd","b":"NODE_X"})", R"({"cmd":"NODE_"})", R"({"cmd":"\\u004eODE_X"})"})
    EXPECT_EQ(rondo::detail::json_scan{text}.internal_command(), "") << text;
}

struct Fork : support::child_test {
  rondo::forked_child start(const rondo::command& what) {
    const rondo::forked_child child = rondo::fork(loop, what).value();
    child.on<event::close>(seen.says("close"));
    child.on<event::error>([this](const rondo::error& why) { seen.add('<' + why.message() + '>'); });
    return child;
  }
  void trace_messages(const rondo::forked_child& child) {
    child.on<event::message>([this](const event::message& got) { seen.add(got.text); });
    child.on<event::disconnect>(seen.says("disconnect"));
  }
  /// A peer that writes exactly this.
  static rondo::command saying(std::string_view bytes) { return shell("printf %s \"$1\" >&3", bytes); }
};
SUPPORT_ON_EVERY_POLLER(Fork);

TEST_P(Fork, DeliversEveryMessageBeforeClose) {
  for (const char* role : {"say", "say_and_exit"}) {
    trace_messages(start({peer(), role, "[1,\n2]", "3"}));
    run();
    EXPECT_EQ(seen.take(), "[1,2] 3 disconnect close") << role;
  }
  start({peer(), "say", "\"to nobody\""});
  run();
  EXPECT_EQ(seen.take(), "close");
}

TEST_P(Fork, RefusesWhatIsNotOneMessageOfAUser) {
  const rondo::forked_child child = start({peer(), "echo"});
  child.channel().set_message_limit(20);
  EXPECT_EQ(child.send("1\n{\"cmd\":\"NODE_X\"}").failure(), std::errc::invalid_argument);
  EXPECT_EQ(seen.take(), "");
  step();
  EXPECT_EQ(seen.take(), "<send: the message is not JSON, at byte 2>");
  EXPECT_EQ(child.send(std::string(21, '1')).failure(), rondo::errc::too_long);
  EXPECT_FALSE(child.send(R"({"cmd":"NODE_X"})"));
  EXPECT_TRUE(child.send(std::string(20, '1')));
  child.on<event::message>([&](const event::message& got) {
    seen.add(got.text);
    child.disconnect();
    EXPECT_FALSE(child.connected());
    EXPECT_TRUE(child.send("1").closed());
  });
  run();
  EXPECT_EQ(seen.take(),
            "<send: the message is longer than the limit of 20 bytes> 11111111111111111111 close");
}

TEST_P(Fork, AChannelThatIsReadNeedsNoMemoryToDisconnect) {
  const rondo::forked_child child = start(shell("exec cat <&3"));
  trace_messages(child);
  {
    const support::loops_full full;
    child.disconnect();
    EXPECT_FALSE(support::loops_full::struck());
  }
  run();
  EXPECT_EQ(seen.take(), "disconnect close");
}

TEST_P(Fork, HidesInternalMessagesAndReportsBrokenOnes) {
  trace_messages(start(saying("{\"cmd\":\"NODE_X\"}\n\n1\n[2,")));
  run();
  EXPECT_EQ(seen.take(), "1 disconnect <receive: the peer left in the middle of a message> close");

  for (const rondo::command& talker :
       {saying("1\n123456\n2\n"), shell("(echo 1; exec cat /dev/zero) >&3 2>&-")}) {
    const rondo::forked_child child = rondo::fork(loop, talker).value();
    child.channel().set_message_limit(5);
    child.on<event::error>([&](const rondo::error& why) { seen.add(why.message()); });
    trace_messages(child);
    run();
    EXPECT_EQ(seen.take(), "1 disconnect receive: the message is longer than the limit of 5 bytes");
  }
}

TEST_P(Fork, KeepsTheLastMessageOfAPeerThatItWritesTo) {
  const rondo::forked_child child = start(saying("1\n"));
  siginfo_t found{};
  ASSERT_EQ(::waitid(P_PID, static_cast<id_t>(child.pid()), &found, WEXITED | WNOWAIT), 0);
  child.send("2");
  trace_messages(child);
  run();
  EXPECT_EQ(seen.take(), "1 disconnect close");
}

TEST_P(Fork, AReceiveThatIsCancelledLeavesNothingWaiting) {
  const rondo::forked_child child = rondo::fork(loop, shell("exec cat <&3")).value();
  child.rondo::child::unref();
  const auto next = child.receive();
  EXPECT_TRUE(step().alive);
  next.cancel();
  EXPECT_FALSE(step().alive);
  EXPECT_TRUE(child.off(child.on<event::exit>([] {})) && child.off(child.on<event::message>([] {})));
  child.close();
  run();
}

TEST_P(Fork, LetsAListenerDestroyEverything) {
  std::optional<rondo::scope> owner{loop};
  rondo::fork(*owner, shell("printf '1\\n2\\n' >&3; exec cat <&3"))
      .value()
      .on<event::message>([&](const event::message& got) {
        owner.reset();
        seen.add(got.text);
      });
  run();
  EXPECT_EQ(seen.take(), "1");
}

rondo::promise<void> flood(rondo::loop_ref loop, rondo::forked_child child, support::trace& seen) {
  const std::string large = '"' + std::string(10'000, 'x') + '"';
  int sent = 1;
  for (; child.send(large); ++sent) continue;
  co_await child.send(large);
  for (int left = sent + 1; left > 0; --left) EXPECT_TRUE(co_await child.receive() == large);
  child.disconnect();
  seen.add(std::to_string((co_await child).code));

  const rondo::forked_child brief = rondo::fork(loop, {peer(), "say", "1", "2", "3"}).value();
  const auto first = brief.receive();
  const auto second = brief.receive();
  co_await brief;
  seen.add((co_await first).value_or("none"));
  seen.add((co_await second).value_or("none"));
  for (int left = 2; left > 0; --left) seen.add((co_await brief.receive()).value_or("none"));
}

TEST_P(Fork, HasBackPressureAndMessagesWaitForTheirReceiver) {
  flood(loop, rondo::fork(loop, {peer(), "echo"}).value(), seen);
  run();
  EXPECT_EQ(seen.take(), "0 1 2 3 none");
}

TEST_P(Fork, IsNotWhatStartedAnOrdinaryProcess) {
  EXPECT_EQ(support::error_of(rondo::parent_channel(loop)), std::errc::not_connected);
  EXPECT_EQ(support::error_of(cluster::join(loop)), std::errc::not_connected);
  EXPECT_FALSE(cluster::is_worker());
  for (const char* number : {"", "3x", "-1", "3", "1000"}) {
    ASSERT_TRUE(rondo::process::set_env("NODE_CHANNEL_FD", number));
    EXPECT_FALSE(rondo::parent_channel(loop)) << number;
  }
}

TEST_P(Fork, SurvivesEveryFault) {
  support::with_each_fault([&](const support::injected_fault& fault) {
    const auto own = loop_without_faults();
    const result<rondo::forked_child> child = rondo::fork(own->ref(), shell("exec head -n 1 <&3 >&3 2>&-"));
    if (child) {
      child->on<event::message>([&](const event::message& got) { seen.add(got.text); });
      child->on<event::error>([&](const rondo::error&) { EXPECT_FALSE(fault.harmless()); });
      child->send("[1,2]");
    }
    own->run();
    EXPECT_TRUE(seen.take() == "[1,2]" || !fault.harmless());
    EXPECT_FALSE(support::has_children());
  });
}

struct Cluster : support::child_test {
  void start(const rondo::command& program, const cluster::options& chosen) {
    primary = cluster::listen(loop, "127.0.0.1", 0, program, chosen).value();
    primary.on<event::worker_online>([this](const event::worker_online&) { ++online; });
    primary.on<event::worker_exit>([this](const event::worker_exit& gone) {
      seen.add((gone.was_retired  ? "retired:"
                : gone.was_online ? "died:"
                                  : "failed:") +
               std::to_string(gone.status.code));
    });
    primary.on<event::close>(seen.says("close"));
    run_until([&] { return online == chosen.workers; });
  }

  void run_until(auto holds) {
    while (!holds()) run_for(1ms);
  }

  static void ask(rondo::loop_ref loop, int port, std::optional<std::string>& answer) {
    rondo::tcp::connect(loop, "127.0.0.1", port, [&answer](const result<rondo::stream>& socket) {
      if (!socket) return void(answer = "");
      socket->on<event::data>([&answer](const event::data& got) { answer = got.bytes; });
      socket->on<event::close>([&answer](const event::close&) { answer = answer.value_or(""); });
    });
  }

  /// The pid of the worker that answers.
  std::string ask() {
    std::optional<std::string>& answer = answers.emplace_back();
    ask(loop, primary.port(), answer);
    run_until([&] { return answer.has_value(); });
    return *answer;
  }

  /// Returns once a stuck worker has been handed a connection.
  std::optional<std::string>& ask_in_vain() {
    std::optional<std::string>& answer = answers.emplace_back();
    const support::injected_fault handed{EINTR, {.call = "sendmsg"}};
    ask(loop, primary.port(), answer);
    run_until([&] { return handed.struck(); });
    return answer;
  }

  std::string pid_of(std::size_t index) const { return std::to_string(primary.workers().at(index).pid()); }

  std::string finish() {
    primary.close();
    run();
    return seen.take();
  }

  /// A worker whose manner the file `manner` holds when it starts.
  rondo::command changeable() const {
    return shell(R"sh(exec "$1" worker "$(cat "$2")")sh", peer(), folder / "manner");
  }
  void set_manner(const char* manner) const { std::ofstream{folder / "manner"} << manner; }

  support::temporary_directory folder;
  std::list<std::optional<std::string>> answers;
  cluster::primary primary;
  unsigned online = 0;
};
SUPPORT_ON_EVERY_POLLER(Cluster);

TEST_P(Cluster, HandsOutConnectionsInTurn) {
  start({peer(), "worker"}, {.workers = 3});
  for (std::size_t turn = 0; turn < 6; ++turn) EXPECT_EQ(ask(), pid_of(turn % 3));
  EXPECT_EQ(finish(), "retired:0 retired:0 retired:0 close");
}

TEST_P(Cluster, SharesItsPortAndRestarts) {
  start({peer(), "worker"}, {.workers = 1, .distribution = cluster::distribution::shared});
  const std::string old = ask();
  bool restarted = false;
  primary.restart().then([&] { restarted = true; });
  run_until([&] { return restarted; });
  EXPECT_EQ(ask(), pid_of(0));
  EXPECT_NE(old, pid_of(0));
  EXPECT_EQ(finish(), "retired:0 retired:0 close");
}

TEST_P(Cluster, GivesAnotherWhatADyingWorkerWasBeingHanded) {
  set_manner("stuck");
  start(changeable(), {.workers = 1});
  const std::optional<std::string>& answer = ask_in_vain();
  set_manner("");
  primary.on<event::worker_exit>([&](const event::worker_exit&) { (void)primary.add_worker(); });
  primary.workers().front().kill(SIGKILL);
  run_until([&] { return answer.has_value(); });
  EXPECT_EQ(answer, pid_of(0));
  EXPECT_EQ(finish(), "died:137 retired:0 close");
}

TEST_P(Cluster, ClosesItIfThereIsNoOtherAndKillsAWorkerThatStays) {
  start({peer(), "worker", "stuck"}, {.workers = 1, .grace = 1ms});
  const std::optional<std::string>& answer = ask_in_vain();
  primary.retire(primary.workers().front());
  run_until([&] { return answer.has_value(); });
  EXPECT_EQ(answer, "");
  EXPECT_EQ(finish(), "retired:137 close");
}

TEST_P(Cluster, KeepsAConnectionThatAWorkerHasNoRoomFor) {
  start({peer(), "worker", "full"}, {.workers = 1});
  EXPECT_EQ(ask(), pid_of(0));
  EXPECT_EQ(finish(), "retired:0 close");
}

TEST_P(Cluster, EndsAWorkerThatItCannotHear) {
  const support::injected_fault deaf{ENOMEM, {.call = "recv"}};
  primary = cluster::listen(loop, "127.0.0.1", 0, {peer(), "worker"}, {.workers = 1}).value();
  primary.on<event::error>([&](const rondo::error& why) { seen.add(why.operation()); });
  primary.on<event::worker_exit>([&](const event::worker_exit& gone) {
    seen.add(gone.was_retired ? "retired" : "ended");
    primary.close();
  });
  run();
  EXPECT_EQ(seen.take(), "hear from a worker ended");
}

TEST_P(Cluster, KeepsItsOldWorkersIfANewOneFails) {
  if (support::is_emulated) GTEST_SKIP() << support::no_vfork;
  const std::string link = folder / "program";
  std::filesystem::create_symlink(std::filesystem::absolute(peer()), link);
  start({link, "worker"}, {.workers = 1});
  std::filesystem::remove(link);
  std::optional<rondo::error> refusal;
  const auto restart = [&] {
    refusal.reset();
    primary.restart().catch_error([&](const rondo::error& why) { refusal = why; });
    run_until([&] { return refusal.has_value(); });
  };
  restart();
  EXPECT_EQ(refusal, std::errc::no_such_file_or_directory);
  std::filesystem::create_symlink("/bin/false", link);
  restart();
  EXPECT_EQ(refusal->message(), "restart: a new worker ended before it could serve");
  EXPECT_EQ(ask(), pid_of(0));
  EXPECT_EQ(finish(), "failed:1 retired:0 close");
}

TEST_P(Cluster, TakesItsWorkersWithIt) {
  // The pipe ends only when the worker, which is stuck, has gone too.
  const rondo::forked_child other =
      rondo::fork(loop, {peer(), "primary", peer(), "worker", "stuck"}, {.out = rondo::stdio::pipe}).value();
  other.on<event::message>([other](const event::message&) { other.kill(SIGKILL); });
  other.on<event::close>(seen.says("close"));
  run();
  EXPECT_EQ(seen.take(), "close");

  start({peer(), "worker", "stuck"}, {.workers = 2});
  ask_in_vain();
  destroy_loop();
  EXPECT_EQ(seen.take(), "");
}

TEST_P(Cluster, SurvivesEveryFault) {
  const auto scenario = [&](const support::injected_fault& fault) {
    const auto own = loop_without_faults();
    const result<cluster::primary> made =
        cluster::listen(own->ref(), "127.0.0.1", 0, {peer(), "worker"}, {.workers = 1});
    std::optional<std::string> answer;
    if (made) {
      made->on<event::error>([&](const rondo::error&) { EXPECT_FALSE(fault.harmless()); });
      made->on<event::worker_exit>([&](const event::worker_exit&) { made->close(); });
      ask(own->ref(), made->port(), answer);
      while (!answer) own->run_for(1ms);
      made->close();
    }
    own->run();
    EXPECT_TRUE(!answer.value_or("").empty() || !fault.harmless());
    EXPECT_FALSE(support::has_children());
  };
  support::with_each_fault(scenario, {EAGAIN, ENOSPC, EMFILE});
}

}  // namespace
