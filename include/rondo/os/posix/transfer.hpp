#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <csignal>
#include <cstddef>
#include <ctime>
#include <span>
#include <string_view>

#include <fcntl.h>
#include <pthread.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include <rondo/os/posix/descriptor.hpp>
#include <rondo/os/system.hpp>

// Bytes in and out of sockets and pipes. If the reader has gone that is an error, never a SIGPIPE. The calls
// for sockets never block, whatever the socket's flags.
namespace rondo::inline RONDO_ABI::os {

/// The first `most` bytes of two pieces.
inline std::array<iovec, 2> gather(std::string_view first, std::string_view second,
                                   std::size_t most) noexcept {
  const std::size_t of_first = (std::min)(first.size(), most);
  return {{{const_cast<char*>(first.data()), of_first}, {const_cast<char*>(second.data()), most - of_first}}};
}

RONDO_INLINE result<std::size_t> receive(int socket, std::span<char> into) noexcept {
  return transfer("recv", into.size(),
                  [=](std::size_t most) { return ::recv(socket, into.data(), most, MSG_DONTWAIT); });
}

RONDO_INLINE result<std::size_t> send(int socket, std::string_view first,
                                      std::string_view second = {}) noexcept {
  constexpr int flags = MSG_DONTWAIT | MSG_NOSIGNAL;
  return transfer("send", first.size() + second.size(), [=](std::size_t most) {
    if (first.empty() || second.empty())
      return ::send(socket, (second.empty() ? first : second).data(), most, flags);
    std::array pieces = gather(first, second, most);
    msghdr message{};
    message.msg_iov = pieces.data();
    message.msg_iovlen = 2;
    return ::sendmsg(socket, &message, flags);
  });
}

/// A connection that the peer has reset is not connected. Reading tells of that, after what had arrived.
inline result<> shut_down_writing(int socket) noexcept {
  result<> done = perform("shutdown", [=] { return ::shutdown(socket, SHUT_WR); });
  return !done && done.error() == std::errc::not_connected ? result<>{} : done;
}

#ifdef F_SETNOSIGPIPE

/// macOS and NetBSD send SIGPIPE to the whole process, so a thread cannot hold it back. Their flag against it
/// stays set, as another thread may be writing too.
result<std::size_t> without_pipe_signal(int to, std::size_t /*total*/, std::invocable auto write) noexcept {
  if (::fcntl(to, F_SETNOSIGPIPE, 1) == -1) return error_number(errno);
  return write();
}

#else

inline void take_if_pending(const sigset_t& pipe_signal) noexcept {
#if RONDO_OS_LINUX || defined(__FreeBSD__)
  const timespec no_wait{};
  while (::sigtimedwait(&pipe_signal, nullptr, &no_wait) < 0 && errno == EINTR) continue;
#else
  sigset_t pending;
  if (int taken = 0; ::sigpending(&pending) == 0 && sigismember(&pending, SIGPIPE) == 1)
    ::sigwait(&pipe_signal, &taken);
#endif
}

/// Only sockets have a flag against SIGPIPE. Here the signal is held back, and taken if `write` raised it.
result<std::size_t> without_pipe_signal(int /*to*/, std::size_t total, std::invocable auto write) noexcept {
  sigset_t pipe_signal;
  sigset_t before;
  sigemptyset(&pipe_signal);
  sigaddset(&pipe_signal, SIGPIPE);
  ::pthread_sigmask(SIG_BLOCK, &pipe_signal, &before);
  result<std::size_t> sent = write();
  const bool may_have_raised = sent ? *sent < total : sent.error() == std::errc::broken_pipe;
  if (may_have_raised && sigismember(&before, SIGPIPE) == 0) take_if_pending(pipe_signal);
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return sent;
}

#endif

RONDO_NOINLINE inline result<std::size_t> write_quietly(int to, std::string_view first,
                                                        std::string_view second = {}) noexcept {
  const std::size_t total = first.size() + second.size();
  return without_pipe_signal(to, total, [=] {
    return transfer("write", total,
                    [=](std::size_t most) { return ::writev(to, gather(first, second, most).data(), 2); });
  });
}

/// The last write to a pipe. It sends what there is room for.
inline result<std::size_t> write_parting(int pipe, std::string_view bytes) noexcept {
  return write_quietly(pipe, bytes);
}

/// What goes both ways and is no socket is a terminal or a device, which has no end to be told of.
inline result<> shut_down_pipe(int /*pipe*/) noexcept { return {}; }

}  // namespace rondo::inline RONDO_ABI::os
