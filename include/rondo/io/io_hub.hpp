#pragma once

#include <concepts>
#include <cstdint>
#include <span>
#include <type_traits>

#include <rondo/async/coroutine.hpp>
#include <rondo/base/type_name.hpp>
#include <rondo/core/loop_ref.hpp>
#include <rondo/io/indexed_nodes.hpp>

namespace rondo::inline RONDO_ABI::detail {

/// What the streams, servers, sockets and workers of one loop share, and their way to it under any policy.
/// It lies in the loop's arena and is never destroyed, so that it outlasts all that the loop releases.
class io_hub : public io_root {
 public:
  using listeners_type = listener_table<indexed_nodes>;

  template <loop_like Loop>
  static result<io_hub*> of(Loop& any_loop) {
    static_assert(
        !requires { requires !Loop::has_streams; },
        "rondo: this call needs a poller, an arena, and the timers, pending, poll and close phases");
    const loop_ref loop = any_loop;
    return loop.io() != nullptr ? for_listeners(loop) : errc::not_supported;
  }

  /// For a handle that has listeners and does no input or output.
  static result<io_hub*> for_listeners(loop_ref loop) {
    if (loop.core().memory == nullptr) return errc::not_supported;
    loop.core().check_thread();
    io_root*& root = loop.core().with_promises().io;
    if (root == nullptr) root = make<io_hub>(arena_blocks{loop.core().memory}, loop);
    if (root == nullptr) return errc::no_room;
    return static_cast<io_hub*>(root);
  }

  explicit io_hub(loop_ref loop) noexcept : loop_(loop), calls_(loop.io()), listeners_(blocks()) {
    act = [](operation& self, action) { static_cast<io_hub&>(self).flush(); };
  }

  [[nodiscard]] loop_ref loop() const noexcept { return loop_; }
  [[nodiscard]] arena& memory() const noexcept { return *loop_.core().memory; }
  [[nodiscard]] arena_blocks blocks() const noexcept { return {&memory()}; }
  [[nodiscard]] listeners_type& listeners() noexcept { return listeners_; }

  /// Constructs a `T` in the arena, for those who must not throw.
  template <class T, class... Args>
  [[nodiscard]] result<T*> create(Args&&... args) const noexcept {
    result<T*> made = capture([&] { return make<T>(blocks(), std::forward<Args>(args)...); });
    if (made && *made == nullptr) return errc::no_room;
    return made;
  }

  /// The loop's one `T`, made at first use. Like the hub it is never destroyed. Null if there is no room.
  template <class T>
    requires std::is_trivially_destructible_v<T>
  [[nodiscard]] T* shared() {
    for (shared_entry* entry = shared_; entry != nullptr; entry = entry->older)
      if (entry->type == type_id<T>) return &static_cast<shared_of<T>*>(entry)->value;
    auto* const made = make<shared_of<T>>(blocks(), shared_of<T>{{type_id<T>, shared_}, T{}});
    if (made == nullptr) return nullptr;
    shared_ = made;
    return &made->value;
  }

  /// A timeout for those who must not throw. It tests false if there is no room.
  template <callback F>
  [[nodiscard]] timer try_timeout(any_duration auto delay, F function, const origin& from) const noexcept {
    return capture([&] { return loop_.set_timeout(delay, std::move(function), from); }).value_or(timer{});
  }

  // The poller's calls.
  void start(io_request& request) const noexcept { calls_->start(erased(), request); }
  [[nodiscard]] io_outcome collect(io_request& request, std::span<char> spare = {}) const noexcept {
    return calls_->collect(erased(), request, spare);
  }
  [[nodiscard]] io_outcome cancel(io_request& request) const noexcept {
    return calls_->cancel(erased(), request);
  }
  void forget(io_descriptor& source) const noexcept { calls_->forget(erased(), source); }

  /// Runs `rest` later in this poll phase, as a callback of its own. The caller caps how often.
  void go_on_with(operation& rest) const noexcept { loop_.go_on_with(rest); }

  /// Runs `batch` when the current callback and the ticks before this call are done, or the loop returns.
  /// It must not throw, nor call a listener.
  void flush_soon(operation& batch) noexcept {
    if (batch.linked()) return;
    batches_.push_back(batch);
    if (!linked()) loop_.core().defer(loop_.core().next_ticks, *this);
  }

  /// Runs `batch` only if the loop returns. Its owner unlinks it and calls `flush_soon` in its own time.
  void flush_at_return(operation& batch) noexcept {
    if (!batch.linked()) held_back.push_back(batch);
  }

 private:
  friend class io_object;

  struct shared_entry {
    std::uint64_t type;
    shared_entry* older;
  };
  template <class T>
  struct shared_of : shared_entry {
    T value;
  };

  void flush() {
    for (unlink(); !batches_.empty();) {
      operation& batch = batches_.pop_front();
      if (batches_.empty()) return batch.run();  // a jump: after a system call each return is mispredicted
      batch.run();
    }
  }

  [[nodiscard]] void* erased() const noexcept { return loop_.core().loop; }

  loop_ref loop_;
  const io_calls* calls_;
  listeners_type listeners_;
  operation_list batches_;
  shared_entry* shared_ = nullptr;
};

}  // namespace rondo::inline RONDO_ABI::detail
