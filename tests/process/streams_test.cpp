#include <csignal>
#include <string>
#include <thread>

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include <rondo/process/exit.hpp>
#include <rondo/process/terminal.hpp>

#include "tests/process/attachments.hpp"
#include "tests/support/build.hpp"
#include "tests/support/faults.hpp"
#include "tests/support/pollers.hpp"
#include "tests/support/temporary_directory.hpp"

namespace {

namespace event = rondo::event;
namespace process = rondo::process;
using namespace attachments;  // NOLINT(google-build-using-namespace)
using rondo::stream;
using testing::HasSubstr;

constexpr std::size_t much = std::size_t{5} << 20U;

struct Attached : support::poller_test {
  /// Its bytes, and then the error that closed it.
  std::string read_all(const stream& from) {
    std::string got;
    from.on<event::data>([&](const event::data& more) { got += more.bytes; });
    from.on<event::error>([&](const rondo::error& why) { got += why.message(); });
    run();
    EXPECT_FALSE(from.active());
    return got;
  }

  std::string failure_of_writing(const stream& to) {
    std::string told;
    to.on<event::error>([&](const rondo::error& why) { told = why.message(); });
    EXPECT_TRUE(to.write("lost").closed());
    run();
    return told;
  }

  support::temporary_directory directory;
};

struct StandardStreams : Attached {};
SUPPORT_ON_EVERY_POLLER(StandardStreams);

// Only Linux can keep a pipe from blocking without changing it for other processes.
#if RONDO_OS_LINUX
constexpr std::array queueing_channels{make_pipe, make_sockets};
#else
constexpr std::array queueing_channels{make_sockets};
#endif

TEST_P(StandardStreams, InputWaitsWithoutChangingFlags) {
  for (const auto make : {make_pipe, make_sockets}) {
    channel ends = make();
    const redirection attached{0, ends.reader};
    const stream input = process::standard_input(loop);
    EXPECT_EQ(input, process::standard_input(loop));
    EXPECT_FALSE(alive() || input.writable() || process::is_terminal(input));
    loop.set_immediate([&] {
      EXPECT_TRUE(blocks(0));
      put(ends.writer.native(), "late");
      ends.writer = {};
    });
    EXPECT_EQ(read_all(input), "late");
    EXPECT_EQ(::fcntl(0, F_GETFD), 0);
  }
}

TEST_P(StandardStreams, AFifoEndsWheneverItsWriterLeaves) {
  const std::string path = directory / "fifo";
  ASSERT_EQ(::mkfifo(path.c_str(), 0600), 0);
  for (const bool leaves_first : {true, false}) {
    descriptor writer = open_path(path, O_RDWR);
    const redirection attached{0, open_path(path, O_RDONLY)};
    put(writer.native(), "bytes");
    if (leaves_first) writer = {};
    const stream input = process::standard_input(loop);
    writer = {};
    EXPECT_EQ(read_all(input), "bytes");
  }
}

TEST_P(StandardStreams, FilesShareTheirOffsetAndAreWrittenAtOnce) {
  const std::string path = directory / "file";
  for (const int mode : {O_CREAT, O_APPEND}) {
    const descriptor file = open_path(path, O_RDWR | mode);
    const redirection output{1, file};
    const redirection error{2, file};
    put(file.native(), "a");
    process::standard_output(loop).write("b");
    process::standard_error(loop).write("c");
    process::standard_output(loop).write("d");
    put(file.native(), "e");
    renew_loop();
  }
  const descriptor file = open_path(path, O_RDWR);
  const redirection input{0, file};
  EXPECT_EQ(take(file, 2), "ab");
  EXPECT_EQ(read_all(process::standard_input(loop)), "cdeabcde");
  EXPECT_EQ(take(file), "");
}

TEST_P(StandardStreams, OutputKeepsItsOrderAndEndingLeavesTheDescriptor) {
  for (const auto make : {make_pipe, make_sockets}) {
    const channel ends = make();
    const redirection output{1, ends.writer};
    const redirection error{2, ends.writer};
    const stream first = process::standard_output(loop);
    first.write("1");
    process::standard_error(loop).write("2");
    first.end("3");
    run();
    put(1, "4");
    rondo::scope passing{loop};
    const stream second = process::standard_output(passing);
    passing.cancel();
    EXPECT_TRUE(second.write("5"));
    EXPECT_EQ(take(ends.reader, 5), "12345");
    EXPECT_TRUE(blocks(1));
    renew_loop();
  }
}

TEST_P(StandardStreams, QueuedOutputIsNeverLost) {
  const std::string bytes = sample(much);
  const std::function<void(stream)> endings[] = {
      [&](stream /*output*/) { run(); }, [](stream output) { output.close(); },
      [](stream output) { output.close(std::errc::io_error); }, [](stream /*output*/) {}};
  for (const auto make : queueing_channels)
    for (const auto& ending : endings) {
      channel ends = make();
      std::string got;
      std::jthread reader;
      {
        const redirection attached{1, std::exchange(ends.writer, {})};
        const stream output = process::standard_output(loop);
        EXPECT_TRUE(output.write(bytes).congested());
        output.write(bytes);
        output.write("tail");
        step();
        reader = std::jthread{[&] { got = take(ends.reader); }};
        ending(output);
        renew_loop();
      }
      reader.join();
      EXPECT_TRUE(got == bytes + bytes + "tail") << got.size();
    }
}

TEST_P(StandardStreams, APipeThatCannotBeReopenedBlocks) {
  const support::injected_fault refused{EACCES, {.call = "open", .times = support::fault_target::always}};
  const channel ends = make_pipe();
  const std::string bytes = sample(much);
  std::jthread reader{[&] { EXPECT_TRUE(take(ends.reader, much) == bytes); }};
  const redirection output{1, ends.writer};
  const redirection input{0, ends.reader};
  process::standard_output(loop).write(bytes);
  EXPECT_EQ(process::standard_output(loop).queued(), 0U);
  reader.join();

  process::standard_input(loop).once<event::data>([&](const event::data& got) { seen.add(got.bytes); });
  step();
  put(1, "ready");
  run();
  EXPECT_EQ(seen.take(), "ready");
  EXPECT_TRUE(blocks(0) && blocks(1));
}

TEST_P(StandardStreams, DevicesAndFailuresSayWhatTheyAre) {
  const auto input = [&](const descriptor& target) {
    const redirection attached{0, target};
    return process::standard_input(loop);
  };
  const auto output = [&](const descriptor& target) {
    const redirection attached{1, target};
    return process::standard_output(loop);
  };
  EXPECT_EQ(read_all(input(open_path("/dev/null", O_RDONLY))), "");
  EXPECT_EQ(read_all(input({})), "open 'standard input': Bad file descriptor");
  EXPECT_THAT(read_all(input(open_path("/", O_RDONLY))), HasSubstr("Is a directory"));
  EXPECT_THAT(read_all(input(make_pipe().writer)), HasSubstr("not open for that direction"));
  EXPECT_EQ(failure_of_writing(output({})), "open 'standard output': Bad file descriptor");
  EXPECT_THAT(failure_of_writing(output(open_path("/dev/full", O_WRONLY))), HasSubstr("No space"));
  for (const auto make : {make_pipe, make_sockets}) {
    const descriptor unread = make().writer;
    EXPECT_THAT(failure_of_writing(output(unread)), HasSubstr("Broken pipe"));
  }
  EXPECT_TRUE(output(open_path("/dev/null", O_WRONLY)).write("gone"));
}

TEST_P(StandardStreams, AClosedOneIsNotMistakenForWhatTookItsNumber) {
  const redirection closed{0, {}};
  const channel newcomer = make_pipe();
  ASSERT_EQ(newcomer.reader.native(), 0);
  EXPECT_THAT(read_all(process::standard_input(loop)), HasSubstr("Bad file descriptor"));
}

TEST_P(StandardStreams, FaultsLoseNoByteUnnoticed) {
  const std::string bytes = sample(3000);
  put(open_path(directory / "in", O_WRONLY | O_CREAT).native(), bytes);
  for (const bool on_files : {false, true})
    support::with_each_fault([&](const support::injected_fault& fault) {
      channel in = make_pipe();
      channel out = make_pipe();
      put(std::exchange(in.writer, {}).native(), bytes);
      if (on_files) {
        in.reader = open_path(directory / "in", O_RDONLY);
        out.writer = open_path(directory / "out", O_WRONLY | O_CREAT | O_TRUNC);
        out.reader = open_path(directory / "out", O_RDONLY);
      }
      bool failed = false;
      {
        const auto own = (support::faults_held_back{}, GetParam().make_loop());
        const redirection input{0, in.reader};
        const redirection output{1, std::exchange(out.writer, {})};
        (void)process::standard_input(own->ref())
            .pipe(process::standard_output(own->ref()))
            .catch_error([&](const rondo::error&) { failed = true; });
        own->run();
      }
      const std::string got = take(out.reader);
      EXPECT_FALSE(failed && fault.harmless());
      EXPECT_TRUE(failed ? bytes.starts_with(got) : got == bytes);
    });
}

TEST_P(StandardStreams, OpenStreamTakesOverAnyDescriptor) {
  const support::descriptor_check no_leak;
  const std::string bytes = sample(much / 5);
  for (const auto make : queueing_channels) {
    channel ends = make();
    const descriptor shared{::dup(ends.reader.native())};
    rondo::open_stream(loop, ends.writer.release())->end(bytes);
    EXPECT_TRUE(read_all(rondo::open_stream(loop, ends.reader.release()).value()) == bytes);
    EXPECT_TRUE(blocks(shared.native()));
  }
  const auto file = [&] { return open_path(directory / "file", O_RDWR | O_CREAT).release(); };
  rondo::open_stream(loop, file(), rondo::stream_direction::write)->end("text");
  run();
  EXPECT_EQ(read_all(rondo::open_stream(loop, file(), rondo::stream_direction::read).value()), "text");
  EXPECT_THAT(rondo::open_stream(loop, file()).error().message(), HasSubstr("stream_direction"));
  EXPECT_EQ(rondo::open_stream(loop, -1).error().message(),
            "open stream 'descriptor -1': Bad file descriptor");
}

struct Terminal : Attached {
  void SetUp() override {
    if (support::is_emulated) GTEST_SKIP() << "the emulator lacks the ioctl TIOCGDEV";
  }

  stream open_slave(rondo::loop_ref in) const {
    return rondo::open_stream(in, ::dup(terminal.slave.native())).value();
  }

  pseudo_terminal terminal;
};
SUPPORT_ON_EVERY_POLLER(Terminal);

TEST_P(Terminal, GivesLinesAndInRawModeKeys) {
  const redirection attached{0, terminal.slave};
  const stream input = process::standard_input(loop);
  EXPECT_TRUE(process::is_terminal(input));
  EXPECT_EQ(blocks(input.native_handle()), !RONDO_OS_LINUX);
  EXPECT_TRUE(blocks(0));
  put(terminal.master.native(), "line\n");
  (void)input.read().then([&](const std::string& got) { seen.add(got); });
  run();
  EXPECT_EQ(take(terminal.master, 6), "line\r\n");

  EXPECT_TRUE(process::set_raw_mode(input));
  rondo::open_stream(loop, ::dup(terminal.master.native()))->write("\3");
  (void)input.read().then([&](const std::string& got) { seen.add(got); });
  run();
  EXPECT_EQ(seen.take(), "line\n \3");
  open_slave(loop).write("\n");
  run();
  EXPECT_EQ(take(terminal.master, 2), "\r\n");
}

TEST_P(Terminal, TakesNoKeysUntilItIsRead) {
  const stream screen = open_slave(loop);
  screen.on<rondo::event::close>([] {});
  put(terminal.master.native(), "line\n");
  EXPECT_EQ(take(terminal.master, 6), "line\r\n");  // the echo, so the line is there
  run();
  (void)open_slave(loop).read().then([&](const std::string& got) { seen.add(got); });
  put(terminal.master.native(), "next\n");
  run();
  EXPECT_EQ(seen.take(), "line\n");
}

TEST_P(Terminal, RawModeEndsHoweverTheStreamDoes) {
  const std::function<void(stream)> endings[] = {
      [](stream raw) { EXPECT_TRUE(process::set_raw_mode(raw, false)); }, [](stream raw) { raw.close(); },
      [](stream raw) { raw.close(std::errc::io_error); }, [&](stream /*raw*/) { renew_loop(); }};
  for (const auto& ending : endings) {
    const stream raw = open_slave(loop);
    EXPECT_TRUE(process::set_raw_mode(raw) && process::set_raw_mode(raw) && terminal.is_raw());
    ending(raw);
    EXPECT_FALSE(terminal.is_raw());
  }
}

TEST_P(Terminal, StaysRawUntilItsLastUserLeaves) {
  const auto other = GetParam().make_loop();
  const stream first = open_slave(loop);
  const stream second = open_slave(other->ref());
  EXPECT_TRUE(process::set_raw_mode(first) && process::set_raw_mode(second));
  first.close();
  EXPECT_TRUE(terminal.is_raw());
  second.close();
  EXPECT_FALSE(terminal.is_raw());
}

TEST_P(Terminal, IsRestoredHoweverTheProcessEnds) {
  const auto status_after = [&](void (*ending)(rondo::loop_ref)) {
    const int status = forked{[&] {
                         for (const int number : {SIGINT, SIGTERM}) (void)std::signal(number, SIG_DFL);
                         (void)std::signal(SIGHUP, SIG_IGN);
                         const auto own = GetParam().make_loop();
                         if (process::set_raw_mode(open_slave(own->ref()))) ending(own->ref());
                         if (terminal.is_raw()) process::exit(own->ref(), 42);
                       }}.status();
    EXPECT_FALSE(terminal.is_raw());
    return status;
  };
  EXPECT_EQ(status_after([](rondo::loop_ref) { std::exit(3); }), 3);  // NOLINT(concurrency-mt-unsafe)
  EXPECT_EQ(status_after([](rondo::loop_ref) { (void)std::raise(SIGTERM); }), 128 + SIGTERM);
  EXPECT_EQ(status_after([](rondo::loop_ref) { (void)std::raise(SIGHUP); }), 42);
  EXPECT_EQ(status_after([](rondo::loop_ref own) {
              (void)(process::watch_signal(own, SIGINT) && std::raise(SIGINT));
            }),
            42);
  EXPECT_EQ(status_after([](rondo::loop_ref own) {
              process::watch_signal(own, SIGINT)->close();
              (void)std::raise(SIGINT);
            }),
            128 + SIGINT);
}

TEST_P(Terminal, TellsItsSizeAndEachChange) {
  const auto resize = [&](unsigned short columns) {
    const winsize size{.ws_row = 24, .ws_col = columns, .ws_xpixel = 0, .ws_ypixel = 0};
    EXPECT_EQ(::ioctl(terminal.master.native(), TIOCSWINSZ, &size), 0);
    EXPECT_EQ(std::raise(SIGWINCH), 0);  // as the system does for a controlling terminal
    run();
  };
  const stream screen = open_slave(loop);
  resize(80);
  EXPECT_EQ(process::terminal_size(screen).value(), (process::window_size{80, 24}));
  EXPECT_TRUE(process::watch_terminal_size(
      screen, [&](process::window_size now) { seen.add(std::to_string(now.columns)); }));
  resize(100), resize(100), resize(80);
  screen.close();
  resize(60);
  EXPECT_EQ(seen.take(), "100 80");
}

TEST_P(Terminal, ItsScopeOwnsTheWatcherOfItsSize) {
  rondo::scope life{loop};
  const stream screen = life.adopt(open_slave(loop));
  const rondo::signal_watcher watcher = process::watch_terminal_size(screen, counted.callback()).value();
  life.cancel();
  EXPECT_FALSE(watcher.active());
  EXPECT_EQ(counted.alive(), 0);
}

TEST_P(Terminal, FailuresLeaveItAsItWas) {
  const stream other = rondo::open_stream(loop, make_pipe().reader.release()).value();
  EXPECT_EQ(process::set_raw_mode(other).error().message(), "set raw mode: the stream is not a terminal");
  EXPECT_EQ(process::terminal_size(stream{}).error(), rondo::errc::closed);
  const stream screen = open_slave(loop);
  const support::descriptor_check no_leak;
  for (const char* call : {RONDO_OS_LINUX ? "ioctl" : "fstat", "dup", "tcgetattr", "tcsetattr"}) {
    const support::injected_fault broken{EIO, {.call = call}};
    EXPECT_EQ(support::error_of(process::set_raw_mode(screen)), std::errc::io_error) << call;
    EXPECT_FALSE(terminal.is_raw());
  }
}

}  // namespace
