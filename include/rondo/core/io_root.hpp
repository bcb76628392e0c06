#pragma once

#include <span>

#include <rondo/core/io_request.hpp>
#include <rondo/core/node_phases.hpp>
#include <rondo/core/observer.hpp>

namespace rondo::inline RONDO_ABI::detail {

/// What a loop knows of its streams, servers and sockets. Each is a task, which this counts.
/// As an operation it sends what has been written since the last drain, and it is linked while there is any.
struct io_root : task_owner, operation {
  /// The loop is about to return, so nothing can wait for more.
  void flush_all() noexcept {
    while (linked()) run();
    while (!held_back.empty()) held_back.pop_front().run();
  }

  operation_list held_back;  // batches that wait for later callbacks
};

/// What they need of a loop, whatever its policy.
struct io_calls {
  void (*start)(void* loop, io_request&) noexcept;
  io_outcome (*collect)(void* loop, io_request&, std::span<char> spare) noexcept;
  io_outcome (*cancel)(void* loop, io_request&) noexcept;
  void (*forget)(void* loop, io_descriptor&) noexcept;
  void (*show)(void* loop, task&, task_kind, const origin&) noexcept;  // to the observer
  void (*to_pending)(void* loop, task&) noexcept;
  void (*to_close)(void* loop, task&) noexcept;
};

template <class Loop>
struct io_calls_to {
  static Loop& of(void* loop) noexcept { return *static_cast<Loop*>(loop); }

  // Through a lambda there would be two returns, and after a system call each is mispredicted.
  static io_outcome collect(void* loop, io_request& request, std::span<char> spare) noexcept {
    return of(loop).poller().collect(request, spare);
  }

  static constexpr io_calls table{
      [](void* loop, io_request& request) noexcept { of(loop).poller().start(request); },
      &collect,
      [](void* loop, io_request& request) noexcept { return of(loop).poller().cancel(request); },
      [](void* loop, io_descriptor& source) noexcept { of(loop).poller().forget(source); },
      [](void* loop, task& made, task_kind kind, const origin& from) noexcept {
        of(loop).observer().scheduled(made, kind, "poll", from);
      },
      [](void* loop, task& next) noexcept { of(loop).template phase<phase::pending>().push(next); },
      [](void* loop, task& next) noexcept { of(loop).template phase<phase::close>().push(next); }};
};

}  // namespace rondo::inline RONDO_ABI::detail
