#pragma once

#include <cstddef>
#include <string>
#include <utility>

#include <rondo/async/waits.hpp>
#include <rondo/io/io_handle.hpp>
#include <rondo/os/signal.hpp>

namespace rondo::inline RONDO_ABI {
namespace event {

/// The process has got a signal, once or more often, since the last such event.
struct signal {
  int number;
};

}  // namespace event

namespace detail {

class signal_state : public io_emitter<event::signal>, private os::signal_listener {
 public:
  signal_state(io_hub& hub, int number) noexcept : io_emitter(hub) {
    signal_number = number;
    hear = [](const signal_listener& self) noexcept {
      static_cast<const signal_state&>(self).bell_.notify();
    };
  }

  result<> start(const origin& from) {
    set_ref(false);
    set_active(true);
    bell_ = hub().loop().notifier([this] { deliver(); }, from).unref();
    if (!bell_) return errc::no_room;
    return os::signals::add(*this);
  }

  [[nodiscard]] int number() const noexcept { return signal_number; }

  /// While it is awaited it keeps the loop alive, ref'd or not.
  void add_wait() noexcept {
    if (waits_++ == 0) bell_.ref();
  }
  void drop_wait() noexcept {
    if (--waits_ == 0) bell_.unref();
  }

  void listeners_changed() noexcept final {
    if (unheard_ && is_heard<event::signal>()) proceed_soon();
  }

 protected:
  ~signal_state() = default;

 private:
  void deliver() {
    const auto held = hold();
    unheard_ = !is_heard<event::signal>();
    emit(event::signal{signal_number});
  }

  void proceed() final {
    if (unheard_) deliver();
  }

  void release() noexcept final {
    os::signals::remove(*this);
    bell_.cancel();
  }

  notifier bell_;
  std::size_t waits_ = 0;
  bool unheard_ = false;
};

}  // namespace detail

// NOLINTBEGIN(modernize-use-nodiscard): the results are for those who want them

/// Names a watcher of one signal. It emits `event::signal` and `close`, and is unref'd at first. A signal
/// that comes while nothing listens is kept for the next listener. Only its loop's thread may use it, and not
/// after the loop is gone. Destroying it closes nothing.
class signal_watcher : public detail::io_handle<signal_watcher, detail::signal_state> {
 public:
  using io_handle::io_handle;

  /// Zero once it is closed.
  [[nodiscard]] int number() const noexcept { return is_open() ? state()->number() : 0; }

  /// The next signal. It keeps the loop alive, and is cancelled if the watcher closes first.
  promise<event::signal> next() const;
};

// NOLINTEND(modernize-use-nodiscard)

namespace detail {

/// The listener behind a promise of a signal.
class signal_wait {
 public:
  enum class afterwards : bool { leave_open, close };

  static subscription<listener> start(signal_watcher on, completion<event::signal> done, afterwards then) {
    return subscription<listener>{on.on<event::signal>(signal_wait{on, std::move(done), then})};
  }

  signal_wait(signal_wait&& other) noexcept
      : watcher_(std::exchange(other.watcher_, {})), done_(std::move(other.done_)), then_(other.then_) {}
  signal_wait& operator=(signal_wait&&) = delete;
  ~signal_wait() {
    if (signal_state* const open = watcher_.state()) open->drop_wait();
    if (then_ == afterwards::close) watcher_.close();
  }

  void operator()(const event::signal& caught) const noexcept { done_(caught); }

 private:
  signal_wait(signal_watcher on, completion<event::signal> done, afterwards then) noexcept
      : watcher_(on), done_(std::move(done)), then_(then) {
    watcher_.state()->add_wait();
  }

  signal_watcher watcher_;
  completion<event::signal> done_;
  afterwards then_;
};

inline result<signal_watcher> catch_signal(const result<signal_watcher>& made, const origin& from) {
  if (!made) return made;
  const int number = made->number();
  const result<> started = capture([&] { return made->state()->start(from); });
  if (started) return made;
  made->state()->slot().cancel();
  return started.error().during("watch signal " + std::to_string(number));
}

template <listener_of<event::signal> F>
result<signal_watcher> with_first_listener(const result<signal_watcher>& made, F&& function) {
  if (!made) return made;
  listener added;
  const on_exit unless_added{[&added, watcher = *made] {
    if (!added) watcher.close();
  }};
  added = made->on<event::signal>(std::forward<F>(function));
  if (!added) return errc::no_room;
  return made;
}

}  // namespace detail

inline promise<event::signal> signal_watcher::next() const {
  if (!is_open()) return rejected<event::signal>(get_loop(), errc::cancelled);
  return from_callback<event::signal>(get_loop(), [this](completion<event::signal> done) {
    return detail::signal_wait::start(*this, std::move(done), detail::signal_wait::afterwards::leave_open);
  });
}

namespace process {

/// Catches the signal until the watcher is closed. Every watcher of it, in any loop, is told. When the last
/// one closes, the earlier disposition is back.
template <loop_like Loop>
result<signal_watcher> watch_signal(Loop&& loop, int number, origin from = {}) {
  return detail::catch_signal(
      detail::open_handle<signal_watcher, detail::signal_state>(loop, task_kind::watcher, from, number),
      from);
}

/// The same, with its first listener.
template <loop_like Loop, listener_of<event::signal> F>
result<signal_watcher> watch_signal(Loop&& loop, int number, F&& function, origin from = {}) {
  return detail::with_first_listener(watch_signal(loop, number, from), std::forward<F>(function));
}

/// Catches the signal from this call until it has come once, or the promise is cancelled. It keeps the loop
/// alive.
template <loop_like Loop>
promise<event::signal> next_signal(Loop&& loop, int number, origin from = {}) {
  return from_callback<event::signal>(loop, [&](completion<event::signal> done) {
    const result<signal_watcher> made = watch_signal(loop, number, from);
    if (!made) return done(made.error()), detail::subscription<listener>{};
    return detail::signal_wait::start(*made, std::move(done), detail::signal_wait::afterwards::close);
  });
}

}  // namespace process
}  // namespace rondo::inline RONDO_ABI
