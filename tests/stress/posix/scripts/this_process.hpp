#pragma once

// Signals, inherited descriptors, standard streams and terminals.

#include <csignal>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <rondo/process.hpp>

#include "tests/process/attachments.hpp"
#include "tests/stress/posix/scripts/common.hpp"

namespace stress {

namespace process = rondo::process;

// By default this signal is ignored.
inline void signals(scene& s) {
  const auto watcher = process::watch_signal(s.life(), SIGURG).value().ref();
  s.on<event::signal>(watcher, s.watch(watcher), [watcher](const event::signal&) { watcher.close(); });
  s.await(process::next_signal(s.life(), SIGURG).then([] {}));
  (void)std::raise(SIGURG);
}

/// Blocking, as a parent would hand them down.
inline attachments::channel pipe_or_sockets(scene& s) {
  return s.dice.one_in(2) ? attachments::make_pipe() : attachments::make_sockets();
}

// Where a pipe cannot be opened again a write blocks, so the bytes must fit.
inline std::string_view bytes_that_fit(scene& s) { return some_bytes(s).substr(0, 500); }

inline void opened_streams(scene& s) {
  auto [reader, writer] = pipe_or_sockets(s);
  const std::string_view bytes = RONDO_OS_LINUX ? some_bytes(s) : bytes_that_fit(s);
  expect_bytes(s, {s, take_over(s, std::move(reader), rondo::stream_direction::read)}, bytes);
  pour(s, {s, take_over(s, std::move(writer), rondo::stream_direction::write)}, bytes);
}

/// A standard stream works on a duplicate, so the test has its own descriptor back at once.
inline stream open_standard(scene& s, int number, const rondo::os::descriptor& target) {
  stream& opened = s.keep(stream{});
  s.at_end([&opened] { opened.close(); });
  const attachments::redirection meanwhile{number, target};
  if (number == STDIN_FILENO) return opened = scene::granted(process::standard_input(s.life()));
  if (number == STDOUT_FILENO) return opened = scene::granted(process::standard_output(s.life()));
  return opened = scene::granted(process::standard_error(s.life()));
}

// Closing standard output waits for its reader, which is on the same loop. Standard error faces the wrong
// way.
inline void standard_streams(scene& s) {
  if (s.has_twin()) return;  // a loop has one of each
  const auto [reader, writer] = pipe_or_sockets(s);
  const std::string_view bytes = bytes_that_fit(s);
  expect_bytes(s, {s, open_standard(s, STDIN_FILENO, reader), scene::owner::loop}, bytes);
  pour(s, {s, open_standard(s, STDOUT_FILENO, writer), scene::owner::loop}, bytes);

  const stream refused = open_standard(s, STDERR_FILENO, attachments::make_pipe().reader);
  s.add_goal();
  scene::granted(s.life().on<event::close>(refused, s.cue([&s](const event::close& last) {
    s.check_if_calm(last.error == std::errc::bad_file_descriptor, "a stream did not say why it was refused");
    s.reach_goal();
  })));
  refused.write("x");
}

/// Outlasts the loop, and expects the terminal to have been restored.
struct restored_terminal : attachments::pseudo_terminal {
  ~restored_terminal() { EXPECT_FALSE(master.native() >= 0 && is_raw()) << "a terminal was left raw"; }
};

inline promise<> type_and_print(scene& s, rondo::scope& /*owner*/, watched_stream master,
                                watched_stream terminal) {
  const std::string_view keys = some_bytes(s).substr(0, RONDO_OS_LINUX ? 20'000 : 200);
  master.write(keys);
  const std::string typed = co_await terminal.read_exactly(keys.size());
  s.check_playing();
  s.check_if_calm(typed == keys, "keys were lost or changed");
  s.make_mischief();
  terminal.write("line\n");
  const std::string shown = co_await master.read_exactly(6);
  s.check_if_calm(shown == "line\r\n", "keys were echoed, or a line did not end");
  s.make_mischief();
  terminal.close();
  master.close();
}

inline void expect_resize(scene& s, const stream& terminal, int master) {
  rondo::signal_watcher& watcher = s.keep(rondo::signal_watcher{});
  s.add_goal();
  watcher = process::watch_terminal_size(terminal, s.cue([&s, &watcher, terminal](process::window_size now) {
              s.check(now == process::window_size{80, 24}, "a terminal's size was wrong");
              s.reach_goal();
              watcher.close();
              terminal.close();
            })).value();
  s.watch(watcher.ref());
  const winsize size{.ws_row = 24, .ws_col = 80, .ws_xpixel = 0, .ws_ypixel = 0};
  s.check(::ioctl(master, TIOCSWINSZ, &size) == 0, "a terminal could not be resized");
  (void)std::raise(SIGWINCH);  // as the system does for a controlling terminal
}

// Two streams share the terminal and its raw mode. Mischief may hang it up.
inline void terminals(scene& s) {
  restored_terminal& device = *s.keep(std::make_unique<restored_terminal>());
  s.check(::fcntl(device.master.native(), F_SETFL, O_NONBLOCK) == 0, "a master would block");
  const auto open = [&s](const rondo::os::descriptor& side, rondo::stream_direction direction = {}) {
    return watched_stream{s, take_over(s, rondo::os::duplicate(side.native()).value(), direction)};
  };
  const watched_stream master = open(device.master);
  const watched_stream terminal = open(device.slave);
  const watched_stream second = open(device.slave, rondo::stream_direction::write);
  process::set_raw_mode(terminal).value();
  s.allow([second] { (void)process::set_raw_mode(second); });
  s.allow([second] { (void)process::set_raw_mode(second, false); });
  s.allow_harm([terminal] { (void)process::set_raw_mode(terminal, false); });
  s.allow_harm([&device, master] { device.master = {}, master.close(); });
  expect_resize(s, second, device.master.native());
  s.await(type_and_print(s, s.life(), master, terminal));
}

}  // namespace stress
