#pragma once

#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <utility>

#include <rondo/os/this_process.hpp>
#include <rondo/process/standard_streams.hpp>

// Only the loop's thread may call these.
namespace rondo::inline RONDO_ABI {
namespace detail {

inline void tell_exit(loop_core& core) noexcept {
  if (core.memory == nullptr || std::exchange(core.with_promises().has_told_exit, true)) return;
  const result<bool> told = capture([&] { return core.events.emit(event::exit{core.exit_code}); });
  if (told) return;
  write_diagnostic(told.error().message().c_str());
  if (core.exit_code == 0) core.exit_code = 1;
}

/// What other streams and sockets have been given is sent, as far as that needs no waiting.
inline void send_batches(loop_core& core) {
  io_root* const io = core.memory != nullptr ? core.with_promises().io : nullptr;
  if (io != nullptr) io->flush_all();
}

/// Not every `FILE`: that would wait for the lock of one that another thread is blocked in reading.
inline void flush_standard_library() {
  std::cout.flush();
  std::clog.flush();
  (void)std::fflush(stdout);
  (void)std::fflush(stderr);
}

}  // namespace detail

namespace process {

/// What `run()` will return.
inline int exit_code(loop_ref loop) noexcept { return loop.core().exit_code; }
inline void set_exit_code(loop_ref loop, int code) noexcept { loop.core().exit_code = code; }

/// Emits the loop's `exit` unless it has been, restores terminals, writes what the loop's standard streams
/// and the standard library's have queued, and ends the process. It waits for no job or thread, and runs no
/// destructor and no `atexit` function. A listener may change the code.
[[noreturn]] inline void exit(loop_ref loop, int code) noexcept {
  loop.core().check_thread();
  set_exit_code(loop, code);
  os::block_pipe_signal();
  detail::tell_exit(loop.core());
  os::raw_mode::restore_all();
  detail::send_batches(loop.core());
  (void)detail::capture([&] { detail::standard_streams::close_all(loop); });
  (void)detail::capture(detail::flush_standard_library);
  std::_Exit(exit_code(loop));
}

[[noreturn]] inline void exit(loop_ref loop) noexcept { exit(loop, exit_code(loop)); }

}  // namespace process
}  // namespace rondo::inline RONDO_ABI
