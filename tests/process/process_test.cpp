#include <chrono>
#include <cstdio>
#include <filesystem>
#include <iostream>
#include <string>
#include <thread>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <rondo/io/net/udp.hpp>
#include <rondo/process.hpp>

#include "tests/process/attachments.hpp"
#include "tests/support/system.hpp"
#include "tests/support/temporary_directory.hpp"

namespace {

namespace event = rondo::event;
namespace process = rondo::process;
using namespace attachments;  // NOLINT(google-build-using-namespace)
using namespace std::string_literals;
using testing::HasSubstr;

TEST(Process, ReadsAndChangesItsEnvironment) {
  EXPECT_TRUE(process::set_env("RONDO_A", "") && process::set_env("RONDO_B", "x=y"));
  EXPECT_EQ(process::env("RONDO_A"), "");
  EXPECT_EQ(process::env("RONDO_B=x"), std::nullopt);
  EXPECT_THAT(process::environment(), testing::Contains(process::variable{"RONDO_B", "x=y"}));
  for (const std::string& bad : {""s, "a=b"s, "RONDO_A\0b"s}) {
    EXPECT_THAT(process::set_env(bad, "").error().message(), HasSubstr("a name must not"));
    EXPECT_FALSE(process::unset_env(bad) || process::env(bad));
  }
  EXPECT_EQ(process::set_env("RONDO_A", "\0"s).error().message(),
            "set variable 'RONDO_A': a value must not hold a zero");
  std::jthread other{[] { EXPECT_TRUE(process::unset_env("RONDO_B")); }};
  EXPECT_TRUE(process::unset_env("RONDO_A"));
  other.join();
  EXPECT_FALSE(process::env("RONDO_A") || process::env("RONDO_B"));
}

TEST(Process, KnowsWhoItIs) {
  const int parent = process::pid();
  EXPECT_EQ(parent, ::getpid());
  EXPECT_EQ(forked{[=] { std::_Exit(process::ppid() == parent ? 0 : 1); }}.status(), 0);
  EXPECT_GT(process::uptime().count(), 0);
#if RONDO_OS_LINUX
  EXPECT_EQ(process::platform(), "linux");
  EXPECT_EQ(process::executable_path().value(), std::filesystem::read_symlink("/proc/self/exe"));
  std::jthread{[] { EXPECT_TRUE(process::set_title("fifteen letters")); }}.join();
  EXPECT_THAT(process::set_title("just sixteen now").error().message(), HasSubstr("1 to 15 bytes"));
  EXPECT_EQ(process::title().value(), "fifteen letters");
#else
  EXPECT_EQ(process::executable_path().has_value(), RONDO_OS_KQUEUE);
  EXPECT_EQ(process::set_title("any").error(), rondo::errc::not_supported);
#endif
}

TEST(Process, ChangesItsDirectory) {
  const std::string earlier = process::working_directory().value();
  {
    const support::temporary_directory directory;
    EXPECT_TRUE(process::change_directory(directory.path()));
    EXPECT_TRUE(std::filesystem::equivalent(process::working_directory().value(), directory.path()));
    EXPECT_EQ(process::change_directory("none").error().message(),
              "change directory 'none': No such file or directory");
  }
  EXPECT_EQ(process::working_directory().error(), std::errc::no_such_file_or_directory);
  EXPECT_TRUE(process::change_directory(earlier));
}

/// What a process that runs `body` prints, and its status. Its loop's `exit` listener prints too.
std::string outcome_of(void (*body)(rondo::loop&)) {
  channel output = make_pipe();
  const forked child{[&] {
    const redirection out{1, output.writer};
    const redirection error{2, output.writer};
    rondo::loop loop;
    loop.on<event::exit>([&](const event::exit& last) {
      process::standard_output(loop).write("exit " + std::to_string(last.code) + ", ");
    });
    body(loop);
  }};
  output.writer = {};
  const std::string printed = take(output.reader);
  return printed + "status " + std::to_string(child.status());
}

TEST(Exit, EmitsExitOnceAndRunsNothingElse) {
  EXPECT_EQ(outcome_of([](rondo::loop& loop) {
              loop.on<event::before_exit>([] { put(1, "before_exit"); });
              loop.set_immediate([&] {
                loop.next_tick([] { put(1, "tick"); });
                process::exit(loop, 3);
              });
              loop.run();
            }),
            "exit 3, status 3");
  EXPECT_EQ(outcome_of([](rondo::loop& loop) { process::exit(loop, loop.run() + 1); }), "exit 0, status 1");
  EXPECT_EQ(outcome_of([](rondo::loop& loop) {
              loop.run();
              process::set_exit_code(loop, 2);
              loop.set_immediate([&] { process::exit(loop); });
              loop.run();
            }),
            "exit 0, exit 2, status 2");
}

TEST(Exit, MayBeCalledByAnExitListener) {
  EXPECT_EQ(outcome_of([](rondo::loop& loop) {
              loop.on<event::exit>([&] { process::exit(loop, 5); });
              loop.run();
            }),
            "exit 0, status 5");
  EXPECT_EQ(outcome_of([](rondo::loop& loop) {
              loop.on<event::exit>([&] { process::exit(loop, 5); });
              process::exit(loop, 4);
            }),
            "exit 4, status 5");
}

#if RONDO_EXCEPTIONS
TEST(Exit, TellsOfAListenerThatThrows) {
  EXPECT_THAT(outcome_of([](rondo::loop& loop) {
                loop.on<event::exit>([] { throw std::runtime_error{"spoiled"}; });
                process::exit(loop, 0);
              }),
              testing::EndsWith("spoiled\nstatus 1"));
}
#endif

TEST(Exit, FlushesTheStandardLibraryAndWaitsForNoJob) {
  EXPECT_EQ(outcome_of([](rondo::loop& loop) {
              const channel started = make_pipe();
              const auto block_for_good = [&] {
                ::flockfile(stdin);
                put(started.writer.native(), "!");
                take(make_pipe().reader);
              };
              loop.queue_work(block_for_good, [](const rondo::result<>&) {});
              take(started.reader, 1);
              std::printf("C, ");
              std::cout << "C++, ";
              process::exit(loop, 6);
            }),
            "exit 6, C, C++, status 6");
}

TEST(Exit, SendsWhatOtherStreamsHaveBatched) {
  EXPECT_EQ(outcome_of([](rondo::loop& loop) {
              rondo::open_stream(loop, ::dup(1))->write("batched, ");
              process::exit(loop, 0);
            }),
            "exit 0, batched, status 0");
}

TEST(Exit, SendsTheAnswersThatWaitForTheRestOfABatchOfDatagrams) {
  const rondo::os::descriptor witness = rondo::os::open_socket(AF_INET, SOCK_DGRAM).value();
  ASSERT_TRUE(rondo::os::bind(witness.native(), rondo::address::parse("127.0.0.1")->native()));
  static rondo::address to;
  to = rondo::detail::address_of(witness.native(), rondo::os::side::own).value();
  EXPECT_EQ(outcome_of([](rondo::loop& loop) {
              const rondo::udp::socket socket = rondo::udp::bind(loop, "127.0.0.1", 0).value();
              socket.on<event::datagram>([&] { socket.send("bye", to), process::exit(loop, 0); });
              for (const char* each : {"one", "two"}) socket.send(each, socket.address());
              loop.run();
            }),
            "exit 0, status 0");
  EXPECT_TRUE(support::is_readable(witness.native(), std::chrono::seconds{10}));
}

TEST(Exit, KeepsItsCodeWhenTheReaderHasGone) {
  EXPECT_EQ(outcome_of([](rondo::loop& loop) {
              const redirection unread{1, make_pipe().writer};
              std::printf("unread");
              process::exit(loop, 7);
            }),
            "status 7");
}

#if RONDO_OS_LINUX  // elsewhere the write itself waits
TEST(Exit, WaitsForASlowReader) {
  const std::string bytes = sample(std::size_t{5} << 20U);
  channel output = make_pipe();
  const channel queued = make_pipe();
  const forked child{[&] {
    const redirection attached{1, output.writer};
    rondo::loop loop;
    const bool congested = process::standard_output(loop).write(bytes).congested();
    put(queued.writer.native(), "!");
    process::exit(loop, congested ? 8 : 0);
  }};
  output.writer = {};
  take(queued.reader, 1);
  EXPECT_TRUE(take(output.reader) == bytes);
  EXPECT_EQ(child.status(), 8);
}
#endif

}  // namespace
