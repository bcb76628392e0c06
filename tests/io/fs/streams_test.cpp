// File streams and watchers.

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <gtest/gtest.h>
#include <sys/stat.h>

#include <rondo/fs.hpp>

#include "tests/io/fs/helpers.hpp"
#include "tests/support/pollers.hpp"

namespace {

namespace event = rondo::event;
namespace fs = rondo::fs;
namespace stdfs = std::filesystem;
using rondo::stream;
using support::content_of;
using support::injected_fault;
using support::put;
using support::random_bytes;

std::string words_for(const event::close& last) { return last.error ? last.error->message() : "closed"; }

std::unique_ptr<support::any_loop> make_loop(const support::poller_choice& poller) {
  const support::faults_held_back for_now;
  return poller.make_loop();
}

/// False on Windows, which has none.
bool make_fifo([[maybe_unused]] const std::string& path) {
#if !RONDO_OS_WINDOWS
  EXPECT_EQ(::mkfifo(path.c_str(), 0600), 0);
#endif
  return !RONDO_OS_WINDOWS;
}

struct FileStream : support::descriptor_check, support::sandbox, support::poller_test {
  stream traced(const rondo::result<stream>& opened) {
    opened.value().on<event::close>([this](const event::close& last) { seen.add(words_for(last)); });
    return *opened;
  }
  stream reader(const std::string& from, fs::read_stream_options options = {}) {
    return traced(fs::open_read_stream(loop, from, options));
  }
  stream writer(const std::string& to, fs::write_stream_options options = {}) {
    return traced(fs::open_write_stream(loop, to, options));
  }
  void collect(const stream& from) {
    from.on<event::data>([this](const event::data& got) { received += got.bytes; });
  }

  static const std::string& many_bytes() {
    static const std::string bytes = random_bytes(700'000);
    return bytes;
  }

  std::string received;
};
SUPPORT_ON_EVERY_POLLER(FileStream);

TEST_P(FileStream, WithNoRoomAtAnyStepOfOpeningItFailsAndSaysSo) {
  for (int allowed = 0; allowed == 0 || support::loops_full::struck(); ++allowed) {
    const rondo::result<stream> opened = [&] {
      const support::loops_full full{allowed};
      return fs::open_write_stream(loop, path);
    }();
    std::optional<rondo::error> failure = support::error_of(opened);
    const stream out = opened.value_or(stream{});
    out.on<event::error>([&](const rondo::error& why) { failure = why; });
    out.end();
    run();
    EXPECT_EQ(failure == rondo::errc::no_room, support::loops_full::struck()) << allowed;
  }
}

TEST_P(FileStream, APipeCopiesAFileOfAnySize) {
  for (const std::string& bytes : {many_bytes(), std::string{"short"}, std::string{}}) {
    put(path, bytes);
    reader(path).pipe(writer(other));
    EXPECT_EQ(run(), 0);
    EXPECT_EQ(seen.take(), "closed closed");
    EXPECT_TRUE(content_of(other) == bytes);
  }
}

TEST_P(FileStream, ItHeedsItsOptionsAndLargeOffsets) {
  constexpr std::uint64_t far = (std::uint64_t{1} << 32U) + 1;
  writer(path, {.permissions = 0444}).end("first");
  run();
  EXPECT_EQ(fs::stat_sync(path).value().permissions & 0733U, 0400U);
  stdfs::permissions(path, stdfs::perms::owner_all);
  stdfs::resize_file(path, far);
  writer(path, {.append = true}).end("0123456789");
  run();
  writer(path, {.exclusive = true}).end("no");
  run();
  EXPECT_EQ(seen.take(), "closed closed open '" + path + "': File exists");
  for (const fs::read_stream_options range :
       {fs::read_stream_options{0, 2}, {far + 2, 3}, {far + 8, 9}, {1, 0}}) {
    collect(reader(path, range));
    run();
  }
  EXPECT_EQ(received, "fi23489");
}

TEST_P(FileStream, ErrorsNameTheOperationAndThePath) {
  reader(path);
  run();
  EXPECT_EQ(seen.take(), "open '" + path + "': No such file or directory");
  collect(reader(folder.path()));
  run();
  EXPECT_EQ(seen.take(), "read '" + folder.path() + "': Is a directory");
}

TEST_P(FileStream, AListenerMayPauseResumeOrCloseAndStillReadItsBytes) {
  put(path, many_bytes());
  const stream in = reader(path);
  in.on<event::data>([&](const event::data& got) {
    in.pause();
    received.empty() ? in.resume() : in.close();
    received += got.bytes;
  });
  run();
  EXPECT_EQ(seen.take(), "closed");
  EXPECT_TRUE(!received.empty() && received.size() < many_bytes().size() &&
              many_bytes().starts_with(received));
}

rondo::promise<void> number_lines(stream in, stream out) {
  int number = 0;
  while (const std::optional<std::string> line = co_await in.read_line())
    co_await out.write(std::to_string(++number) + *line);
  co_await out.end();
}

TEST_P(FileStream, ACoroutineReadsAnOpenDescriptorFromItsPosition) {
  put(path, "skip a\nb\nc");
  rondo::os::descriptor file = rondo::os::open(path, O_RDONLY).value();
  std::string skipped(5, ' ');
  ASSERT_TRUE(rondo::os::read_blocking(file.native(), skipped));
  number_lines(traced(rondo::detail::read_stream_of(loop, std::move(file), "input")), writer(other));
  EXPECT_EQ(run(), 0);
  EXPECT_EQ(content_of(other), "1a2b3c");
}

TEST_P(FileStream, ItMayBeDestroyedAtAnyPoint) {
  put(path, many_bytes());
  for (int laps = 0; laps < 20; ++laps) {
    {
      rondo::scope owner{loop};
      traced(fs::open_read_stream(owner, RONDO_OS_WINDOWS ? path : "/dev/zero"))
          .pipe(traced(fs::open_write_stream(owner, RONDO_OS_WINDOWS ? "NUL" : "/dev/null")));
      fs::open_read_stream(loop, path)->pipe(*fs::open_write_stream(loop, other));
      for (int lap = 0; lap < laps; ++lap) step();
    }
    renew_loop();
  }
  EXPECT_EQ(seen.take(), "");
}

TEST_P(FileStream, NoFaultLosesOrDoublesAByte) {
  put(other, "all of the text");
  for (const bool through_fifo : {false, true}) {
    if (through_fifo && !make_fifo(path)) return;
    support::with_each_fault([&](const injected_fault& fault) {
      const auto own = make_loop(GetParam());
      std::optional<rondo::error> failure;
      const auto copy = [&](const std::string& from, const std::string& to) {
        const stream out = fs::open_write_stream(own->ref(), to).value();
        out.on<event::error>([&](const rondo::error& what) { failure = what, own->ref().stop(); });
        fs::open_read_stream(own->ref(), from)->pipe(out);
      };
      stdfs::remove(folder / "copy");
      if (through_fifo) copy(other, path);
      copy(through_fifo ? path : other, folder / "copy");
      own->run();
      if (fault.harmless())
        EXPECT_EQ(failure ? failure->message() : content_of(folder / "copy"), "all of the text");
      else
        EXPECT_EQ(failure, static_cast<std::errc>(fault.number()));
    });
  }
}

// What follows is about FIFOs, devices, and the order of changes. Windows has its own tests of watching.
#if !RONDO_OS_WINDOWS

TEST_P(FileStream, AFullDeviceIsAnError) {
  writer("/dev/full").end("x");
  run();
  EXPECT_EQ(seen.take(), "write '/dev/full': No space left on device");
}

TEST_P(FileStream, EitherEndOfAFifoWaitsForTheOther) {
  make_fifo(path);
  for (const bool reader_first : {true, false}) {
    const auto start = [&](bool reads) {
      reads ? collect(reader(path)) : void(writer(path).end(many_bytes()));
    };
    start(reader_first);
    run_for(std::chrono::milliseconds{5});
    EXPECT_EQ(seen.take(), "");
    start(!reader_first);
    run();
    EXPECT_EQ(seen.take(), "closed closed");
    EXPECT_TRUE(std::exchange(received, {}) == many_bytes());
  }
}

TEST_P(FileStream, SilentFifosHoldNeitherThePoolNorTheLoopsEnd) {
  make_fifo(path);
  const stream unheard = writer(path).unref();
  unheard.write("nobody reads this");
  run();
  unheard.close();
  for (int count = 0; count < 8; ++count) collect(reader(path));
  put(other, "served");
  const stream file = reader(other);
  collect(file);
  file.on<event::close>([this](const event::close&) { stop(); });
  run();
  EXPECT_EQ(received, "served");
  destroy_loop();
}

TEST_P(FileStream, AFifoWhoseReaderHasGoneIsAnError) {
  make_fifo(path);
  const stream in = reader(path);
  in.on<event::data>([in](const event::data&) { in.close(); });
  writer(path).end(many_bytes());
  run();
  EXPECT_EQ(seen.take(), "closed write '" + path + "': Broken pipe");
}

struct Watch : support::descriptor_check, support::sandbox, support::poller_test {
  static std::string change_in_words(const event::change& change) {
    constexpr const char* kinds[] = {"created", "modified", "attributes", "removed", "overflow"};
    return kinds[static_cast<int>(change.kind)] + (":" + std::string{change.name}) +
           (change.is_directory ? "/" : "");
  }

  fs::watcher traced(const std::string& watched) {
    const fs::watcher made = fs::watch(loop, watched).value();
    made.on<event::change>([this](const event::change& change) { seen.add(change_in_words(change)); });
    made.on<event::close>([this](const event::close& last) { seen.add(words_for(last)); });
    return made;
  }

  /// What was seen of all changes so far. A loop's watchers share one queue, so a last change marks its end.
  std::string changes() {
    const support::temporary_directory marker;
    const fs::watcher last = fs::watch(loop, marker.path()).value();
    last.on<event::change>([last](const event::change&) { last.close(); });
    last.on<event::close>([this](const event::close&) { stop(); });
    put(marker / "end", "");
    run();
    return seen.take();
  }
};
SUPPORT_ON_EVERY_POLLER(Watch);

TEST_P(Watch, EachChangeIsToldIfTheLoopRunsInBetween) {
  traced(folder.path());
  put(path, "");
  EXPECT_EQ(changes(), "created:file");
  stdfs::permissions(path, stdfs::perms::owner_all);
  EXPECT_EQ(changes(), "attributes:file");
  stdfs::rename(path, other);
  stdfs::create_directories(folder / "tree/too deep");
  EXPECT_EQ(changes(), "removed:file created:other created:tree/");
  std::ofstream{other, std::ios::app} << "text";
  put(folder / "tree/unseen", "");
  stdfs::permissions(folder.path(), stdfs::perms::group_read, stdfs::perm_options::add);
  EXPECT_EQ(changes(), "modified:other attributes:/");
}

TEST_P(Watch, AFileOutlastsItsReplacementAndItsRemoval) {
  put(path, "");
  traced(path);
  ASSERT_TRUE(fs::replace_file_sync(path, "by rename"));
  EXPECT_EQ(changes(), "modified:file");
  std::ofstream{path, std::ios::app} << "in place";
  EXPECT_EQ(changes(), "modified:file");
  stdfs::rename(path, other);
  EXPECT_EQ(changes(), "removed:file");
  put(path, "again");
  EXPECT_EQ(changes(), "created:file modified:file");
}

#if RONDO_OS_LINUX  // other systems show only the sum of the changes between two looks
TEST_P(Watch, ADirectoryTellsTheKindOfEachChangeAndTheName) {
  traced(folder.path());
  put(path, "text");
  stdfs::permissions(path, stdfs::perms::owner_read);
  stdfs::rename(path, other);
  stdfs::remove(other);
  stdfs::create_directories(path + "/too deep");
  EXPECT_EQ(
      changes(),
      "created:file modified:file attributes:file removed:file created:other removed:other created:file/");
}

TEST_P(Watch, AFileIsFollowedThroughEveryWayOfSavingIt) {
  put(path, "");
  stdfs::create_symlink("file", folder / "link");
  traced(folder / "link");
  for (int round = 0; round < 2; ++round) {
    ASSERT_TRUE(fs::replace_file_sync(path, "by rename"));
    EXPECT_EQ(changes(), "modified:file");
    stdfs::rename(path, other);
    put(path, "after a backup");
    EXPECT_EQ(changes(), "removed:file created:file modified:file");
    stdfs::remove(path);
    stdfs::rename(other, path);
    std::ofstream{path, std::ios::app} << "in place";
    EXPECT_EQ(changes(), "removed:file created:file modified:file");
  }
}
#endif

TEST_P(Watch, WhatIsMissingOrGoesAwayIsAnError) {
  EXPECT_EQ(support::message_of(fs::watch(loop, path)), "watch '" + path + "': No such file or directory");
  EXPECT_FALSE(alive());
  const std::string gone = "': the directory was removed, moved or unmounted";
  stdfs::create_directory(other);
  traced(other);
  stdfs::rename(other, path);
  run();
  EXPECT_EQ(seen.take(), "watch '" + other + gone);
  put(path + "/inner", "");
  traced(path + "/inner");
  stdfs::remove_all(path);
  run();
  EXPECT_EQ(seen.take(), "removed:inner watch '" + path + "/inner" + gone);
}

TEST_P(Watch, ManyWatchersShareOneDescriptorAndEachMayCloseAnother) {
  put(path, "");
  traced(path).close();
  const std::size_t descriptors = support::open_descriptors().size();
  std::vector<fs::watcher> all;
  int calls = 0;
  for (std::size_t index = 0; index < 400; ++index) {
    all.push_back(fs::watch(loop, index < 200 ? folder.path() : path).value());
    all.back().on<event::change>([&, index](const event::change&) { ++calls, all[index ^ 1U].close(); });
  }
  EXPECT_EQ(support::open_descriptors().size(), descriptors + (RONDO_OS_LINUX ? 0 : 4));  // two snapshots
  for (const int expected : {200, 400}) {
    std::ofstream{path, std::ios::app} << "more";
    changes();
    EXPECT_EQ(calls, expected);
  }
  for (const fs::watcher& each : all) each.unref();
  run();
  EXPECT_TRUE(all.front().is_open());
}

TEST_P(Watch, TicksRunBetweenChangesAndAScopeEndsThem) {
  std::optional<rondo::scope> owner{loop};
  fs::watch(*owner, folder.path())->on<event::change>([&](const event::change& change) {
    seen.add(change.name);
    loop.next_tick(seen.says("tick"));
    if (change.name == "2") owner.reset();
  });
  for (const char* name : {"1", "2", "3"}) put(folder / name, "");
  run();
  EXPECT_EQ(seen.take(), "1 tick 2 tick");
}

#if RONDO_OS_LINUX
TEST_P(Watch, AnOverflowIsToldToEveryWatcherAndWatchingGoesOn) {
  const int queue_length = std::stoi(content_of("/proc/sys/fs/inotify/max_queued_events"));
  if (queue_length > 100'000) GTEST_SKIP() << "the queue of this system takes too long to fill";
  std::ofstream two_files[] = {std::ofstream{path}, std::ofstream{other}};  // in turn, or their changes merge
  put(folder / "quiet", "");
  traced(folder / "quiet").once<event::change>([this](const event::change&) { stop(); });
  for (int count = 0; count <= queue_length; ++count) two_files[count % 2] << 'x' << std::flush;
  run();
  stdfs::remove(folder / "quiet");
  EXPECT_EQ(changes(), "overflow: removed:quiet");
}
#endif

TEST_P(Watch, EveryFaultIsReportedOrHarmless) {
  support::with_each_fault([&](const injected_fault& fault) {
    const auto own = make_loop(GetParam());
    stdfs::remove(path);
    const rondo::result<fs::watcher> made = fs::watch(own->ref(), folder.path());
    std::optional<rondo::error> failure = support::error_of(made);
    const fs::watcher watcher = made.value_or(fs::watcher{});
    watcher.on<event::error>([&](const rondo::error& what) { failure = what; });
    watcher.on<event::change>(
        [&](const event::change& change) { seen.add(change_in_words(change)), watcher.close(); });
    put(path, "");
    own->run();
    EXPECT_EQ(seen.take(), fault.harmless() ? "created:file" : "");
    EXPECT_EQ(failure ? failure->value() : 0, fault.harmless() ? 0 : fault.number());
  });
}

#endif

}  // namespace
