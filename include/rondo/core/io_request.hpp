#pragma once

#include <concepts>
#include <cstddef>
#include <span>
#include <string_view>

#include <rondo/base/chrono.hpp>
#include <rondo/base/duration.hpp>
#include <rondo/base/operation.hpp>
#include <rondo/base/result.hpp>

namespace rondo::inline RONDO_ABI {

struct io_request;

/// A non-blocking descriptor, with what a poller remembers of it. Only the loop's thread may use it.
/// Destroying it closes nothing; the poller must be told to `forget` it first.
struct io_descriptor {
  enum class kind : bool { other, socket };
  static constexpr unsigned last_place = (1U << 29) - 1;

  io_descriptor(int native_handle, kind what) noexcept
      : native(native_handle), is_socket(what == kind::socket ? 1 : 0) {}
  io_descriptor(const io_descriptor&) = delete;
  io_descriptor& operator=(const io_descriptor&) = delete;
  ~io_descriptor() = default;

  int native;
  unsigned is_socket : 1;

  // The poller's own.
  unsigned watched : 2 = 0;
  unsigned place : 29 = 0;
  io_request* reader = nullptr;
  io_request* writer = nullptr;
};

/// One read, write or wait. Once it is done the poller runs it, as an operation, in the poll phase, and it
/// must then `collect` its outcome. A read has no buffer of its own, so that an idle connection holds none.
/// Only the loop's thread may use it. It and its bytes must live until it has been collected or cancelled.
struct io_request : operation {
  enum class kind : unsigned char { read, write, wait_readable, wait_writable };

  io_request(kind wanted, io_descriptor& on, actor completion) noexcept
      : operation(completion), descriptor(&on), what(wanted) {}

  [[nodiscard]] bool reads() const noexcept { return what == kind::read || what == kind::wait_readable; }
  /// From `start` until `collect` or `cancel`.
  [[nodiscard]] bool started() const noexcept { return stage != 0; }

  /// For pollers: where its descriptor names the one request of this direction.
  [[nodiscard]] io_request*& seat() const noexcept {
    return reads() ? descriptor->reader : descriptor->writer;
  }
  /// For pollers: it is no longer started.
  void retire() noexcept {
    if (seat() == this) seat() = nullptr;
    unlink();
    stage = 0;
  }

  io_descriptor* descriptor;
  std::string_view bytes;  // to write
  kind what;

  // The poller's own.
  unsigned char stage = 0;
  unsigned short buffer = 0;
  int outcome = 0;
};

/// The bytes that a request has read or written. They may be few, and none is the end of a read. Those that
/// were read are valid until the poller next collects or waits, and if they came from `cancel`, until it next
/// cancels.
using io_outcome = result<std::string_view>;

/// What a loop sleeps in. `wait` adds finished requests to a list; a timeout of zero only looks, and `max()`
/// is for ever. `wake` ends the current or the next wait, and is safe from any thread or signal handler.
template <class S>
concept sleeper = any_duration<typename S::duration> && requires(S& self, operation_list& finished) {
  self.wait(typename S::duration{}, finished);
  { self.wake() } noexcept;
};

/// A sleeper that does input and output. It is shaped around completions, as io_uring and IOCP are.
///
///   start(request)           A descriptor takes one reading and one writing request at a time. Each is run
///                            once, and never inside `start`.
///   collect(request, spare)  Its outcome. A read lands in `spare`, of at least `io_spare_bytes`, or in the
///                            poller's own memory. `operation_would_block` means: start it again.
///   cancel(request)          Ends it now: the kernel has let go of it, and it will not be run. The outcome
///                            is what it had transferred by then, or else `errc::cancelled`.
///   forget(descriptor)       Cancels its requests, drops their outcomes, and stops watching it. Call it
///                            before closing it.
///   busy()                   False if a `wait` that only looks would find nothing.
template <class P>
concept io_poller =
    sleeper<P> && requires(P& poller, io_request& request, io_descriptor& descriptor, std::span<char> spare) {
      { poller.start(request) } noexcept;
      { poller.collect(request, spare) } noexcept -> std::same_as<io_outcome>;
      { poller.cancel(request) } noexcept -> std::same_as<io_outcome>;
      { poller.forget(descriptor) } noexcept;
      { poller.busy() } -> std::same_as<bool>;
    };

inline constexpr std::size_t io_spare_bytes = 65536;

/// No input or output. The loop sleeps as its platform does.
struct no_poller {};

template <class P>
concept poller_policy = std::same_as<P, no_poller> || sleeper<P>;

}  // namespace rondo::inline RONDO_ABI
