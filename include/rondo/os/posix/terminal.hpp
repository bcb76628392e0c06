#pragma once

#include <array>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <utility>

#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <rondo/os/posix/shared_descriptor.hpp>
#include <rondo/os/posix/signal.hpp>
#include <rondo/os/window_size.hpp>

namespace rondo::process_wide {

struct raw_terminal : chain_link<raw_terminal> {
  int native = -1;
  std::uint64_t device = 0;
  pid_t process = 0;  // a forked child must leave its parent's terminal alone
  termios earlier{};
};

RONDO_PROCESS_WIDE constinit chain<raw_terminal> raw_terminals;

}  // namespace rondo::process_wide

namespace rondo::inline RONDO_ABI::os {

inline result<int> resize_signal() noexcept { return SIGWINCH; }

inline result<window_size> size_of_terminal(int terminal) noexcept {
  winsize size{};
  if (const result<> got = perform("ioctl", [&] { return ::ioctl(terminal, TIOCGWINSZ, &size); }); !got)
    return got.error();
  return window_size{size.ws_col, size.ws_row};
}

/// Keeps a terminal raw. One thread at a time may use it. Destroying it is `leave`. The terminal is restored
/// when the last of these leaves it, at `std::exit`, and when one of `fatal_signals` ends the process.
class raw_mode : process_wide::raw_terminal {
 public:
  raw_mode() = default;
  ~raw_mode() { (void)leave(); }

  result<> enter(int terminal) {
    if (is_on()) return {};
    result<> entered = record(terminal);
    // Outside the lock, so that SIGTTOU can stop a job in the background, as it should.
    if (entered) entered = apply(made_raw(earlier));
    if (!entered) (void)leave();
    return entered;
  }

  result<> leave() noexcept {
    if (!is_on()) return {};
    result<> restored = forget();
    for (signal_listener& each : mourners_) signals::remove(each);
    own_ = {};
    return restored;
  }

  /// For a process that is about to end.
  static void restore_all() noexcept {
    const process_wide::handler_lock lock;
    restore_all_under_lock();
  }

 private:
  static constexpr std::array fatal_signals{SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGABRT};

  /// As in Node, a line feed that is written still returns the carriage.
  static termios made_raw(termios mode) noexcept {
    const tcflag_t output = mode.c_oflag;
    ::cfmakeraw(&mode);
    mode.c_oflag = output;
    return mode;
  }

  static void restore_all_under_lock() noexcept {
    for (const raw_terminal* each = process_wide::raw_terminals.newest; each != nullptr; each = each->older)
      if (each->process == ::getpid()) ::tcsetattr(each->native, TCSANOW, &each->earlier);
  }

  [[nodiscard]] bool is_on() const noexcept { return own_.native() >= 0; }

  [[nodiscard]] const raw_terminal* other_user() const noexcept {
    return process_wide::raw_terminals.find(
        [this](const raw_terminal& each) { return &each != this && each.device == device; });
  }

  [[nodiscard]] result<> apply(const termios& mode) const noexcept {
    return perform("tcsetattr", [&] { return ::tcsetattr(native, TCSANOW, &mode); });
  }

  result<> record(int terminal) {
    [[maybe_unused]] static const int registered = std::atexit(&restore_all);
    const result<std::uint64_t> which = terminal_device(terminal);
    if (!which) return which.error();
    result<descriptor> copy = duplicate(terminal);
    if (!copy) return copy.error();
    own_ = *std::move(copy);
    native = own_.native();
    device = *which;
    process = ::getpid();
    for (std::size_t index = 0; signal_listener& each : mourners_) {
      each.hear = [](const signal_listener&) noexcept { restore_all_under_lock(); };
      each.signal_number = fatal_signals[index++];
      if (result<> added = signals::add(each, signals::role::mourner); !added) return added;
    }
    const process_wide::handler_lock lock;
    if (const raw_terminal* const other = other_user())
      earlier = other->earlier;
    else if (result<> got = perform("tcgetattr", [this] { return ::tcgetattr(native, &earlier); }); !got)
      return got;
    process_wide::raw_terminals.add(*this);
    return {};
  }

  result<> forget() noexcept {
    const process_wide::handler_lock lock;
    if (!chained()) return {};
    unchain();
    return other_user() == nullptr && process == ::getpid() ? apply(earlier) : result<>{};
  }

  descriptor own_;
  std::array<signal_listener, fatal_signals.size()> mourners_;
};

}  // namespace rondo::inline RONDO_ABI::os
