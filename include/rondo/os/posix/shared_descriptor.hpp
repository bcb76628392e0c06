#pragma once

#include <cstdint>
#include <string>

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <rondo/os/open_mode.hpp>
#include <rondo/os/posix/duplicate.hpp>
#include <rondo/os/posix/file.hpp>
#include <rondo/os/system.hpp>

// Descriptors whose flags other processes may share, and which must therefore stay as they are.
namespace rondo::inline RONDO_ABI::os {

inline result<open_mode> mode_of(int native) noexcept {
  const result<int> flags = attempt("fcntl", [=] { return ::fcntl(native, F_GETFL); });
  if (!flags) return flags.error();
  const int access = *flags & O_ACCMODE;
  return open_mode{
      .reads = access != O_WRONLY, .writes = access != O_RDONLY, .blocks = (*flags & O_NONBLOCK) == 0};
}

inline result<> close_on_exec(int native) noexcept {
  return perform("fcntl", [=] { return ::fcntl(native, F_SETFD, FD_CLOEXEC); });
}

/// If the process was started without `native`, a poller or a socket may have that number by now. Those are
/// close-on-exec, which nothing inherited is.
inline result<descriptor> duplicate_inherited(int native) noexcept {
  const result<int> flags = attempt("fcntl", [=] { return ::fcntl(native, F_GETFD); });
  if (!flags) return flags.error();
  if ((*flags & FD_CLOEXEC) != 0) return std::errc::bad_file_descriptor;
  return duplicate(native);
}

inline bool is_terminal(int native) noexcept { return ::isatty(native) == 1; }

/// Which terminal it is, even if it was opened as /dev/tty or /dev/ptmx.
inline result<std::uint64_t> terminal_device(int terminal) noexcept {
#if RONDO_OS_LINUX
  unsigned device = 0;
  if (const result<> got = perform("ioctl", [&] { return ::ioctl(terminal, TIOCGDEV, &device); }); !got)
    return got.error();
  return device;
#else
  const result<file_status> found = status(terminal);
  return found ? result<std::uint64_t>{found->inode} : found.error();
#endif
}

inline result<> wait_until_writable(int native) noexcept {
  const result<short> state = poll_one(native, POLLOUT, -1);
  return state ? result<>{} : state.error();
}

/// Puts a non-blocking description of the same pipe or terminal, which nobody shares, in the place of
/// `shared`. False where the system refuses: another user's pipe, no /proc, a FIFO with no reader.
inline bool stop_blocking([[maybe_unused]] const descriptor& shared, [[maybe_unused]] open_mode mode) {
#if RONDO_OS_LINUX
  const int native = shared.native();
  const int access = mode.reads ? (mode.writes ? O_RDWR : O_RDONLY) : O_WRONLY;
  const result<descriptor> own = open("/proc/self/fd/" + std::to_string(native), access | O_NONBLOCK);
  if (!own) return false;
  if (is_terminal(native)) {  // opening a pseudo-terminal's master makes a new terminal
    const result<std::uint64_t> wanted = terminal_device(native);
    const result<std::uint64_t> got = terminal_device(own->native());
    if (!wanted || !got || *wanted != *got) return false;
  } else if (const result<short> state = poll_one(native, 0, 0); !state || (*state & POLLHUP) != 0) {
    return false;  // a FIFO that is opened after its last writer has left would never report that
  }
  return perform("dup", [&] { return ::dup3(own->native(), native, O_CLOEXEC); }).has_value();
#else
  return false;
#endif
}

}  // namespace rondo::inline RONDO_ABI::os
