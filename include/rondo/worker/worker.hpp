#pragma once

#include <concepts>
#include <cstddef>
#include <memory>
#include <system_error>
#include <type_traits>
#include <utility>

#include <rondo/worker/worker_thread.hpp>

namespace rondo::inline RONDO_ABI {

struct default_policy;

namespace detail {

/// The parent's side of a worker's channels.
class parent_end final : public channel_end {
 public:
  parent_end(const setup& with, std::unique_ptr<worker_thread> thread) noexcept
      : channel_end(with, thread->to_parent, thread->to_worker), thread_(std::move(thread)) {}

  result<> start() noexcept {
    result<> started = thread_->start();
    started ? listeners_changed() : close();
    return started;
  }

  void stop() noexcept {
    stopped_ = true;
    end_with(channel::stop);
    wake();
  }

  promise<int> exited() {
    if (exit_told_) return resolved(*this, thread_->exit_code);
    wake();
    return exit_waits_.add<int>(*this);
  }

 private:
  [[nodiscard]] bool waits() noexcept override { return !thread_->joined(); }

  bool tell_next() override {
    if (!peer_gone()) return tell_end();
    if (has_unread() && wants_messages()) return false;
    thread_->join();
    if (tell_failure() || tell_end() || tell_exit()) return true;
    if (exit_told_ && (!has_unread() || stopped_)) close();
    return false;
  }

  bool tell_failure() {
    if (!thread_->failure || std::exchange(failure_told_, true)) return false;
    const error& why = *thread_->failure;
    const bool awaited = reject_waits(why) || !exit_waits_.empty();
    exit_waits_.reject_all(why);
    if (is_heard<event::error>())
      emit(why);
    else if (!awaited)
      core().fail(why);
    return true;
  }

  /// Not if that would hang a parent which wants the exit, and shows no interest in the messages.
  bool exit_waits_for_messages() noexcept {
    return has_unread() && !stopped_ && exit_waits_.empty() && (has_received() || !is_heard<event::exit>());
  }

  bool tell_exit() {
    if (exit_told_ || exit_waits_for_messages()) return false;
    exit_told_ = true;
    exit_waits_.fulfil_all(&thread_->exit_code);
    emit(event::exit{thread_->exit_code});
    return true;
  }

  void release() noexcept override {
    end_with(channel::stop | channel::gone);
    thread_->join();
    exit_waits_.reject_all(errc::cancelled);
  }

  void free() noexcept override { unmake(arena_blocks{core().memory}, *this); }

  std::unique_ptr<worker_thread> thread_;
  wait_line exit_waits_;
  bool stopped_ = false;
  bool failure_told_ = false;
  bool exit_told_ = false;
};

}  // namespace detail

/// Names a thread with a loop of its own, which is sent `In` and sends `Out`. It emits `event::message`,
/// `drain`, `end`, `error` and `exit`, and keeps the loop alive until the thread has ended.
/// Only the parent's thread may use it, and not after the parent's loop is gone. Destroying it stops nothing.
template <message_type In, message_type Out = In>
class worker : public detail::channel_handle<worker<In, Out>, In, Out, event::error, event::exit> {
 public:
  using worker::channel_handle::channel_handle;

  /// Has the worker's loop stop between two callbacks, with the exit code 1. It does not wait for that.
  void stop() const noexcept {
    if (detail::parent_end* named = parent()) named->stop();
  }

  /// The exit code. Rejected with the worker's error, or with `errc::closed` if the worker is gone already.
  [[nodiscard]] promise<int> exited() const {
    detail::parent_end* const named = parent();
    return named != nullptr ? named->exited() : this->template refused<int>();
  }

 private:
  [[nodiscard]] detail::parent_end* parent() const noexcept {
    return static_cast<detail::parent_end*>(this->state());
  }
};

struct worker_options {
  /// How many messages that the other side has not taken make `send` congested, in either direction.
  std::size_t high_water_mark = 4096;
};

/// What a worker runs. It returns nothing, or a promise as `run(promise)` takes one.
template <class F, class Loop, class Port>
concept worker_body =
    callback<F, Loop&, Port> && (std::is_void_v<std::invoke_result_t<std::decay_t<F>&, Loop&, Port>> ||
                                 detail::any_promise<std::invoke_result_t<std::decay_t<F>&, Loop&, Port>>);

/// Starts a thread that makes a loop of `Policy`, calls `body` with it and a `port<In, Out>`, and runs it.
/// `parent` owns the worker: destroying that loop or scope stops the worker, and waits for it.
template <message_type In, message_type Out = In, class Policy = default_policy, loop_like Loop,
          worker_body<basic_loop<Policy>, port<In, Out>> Body>
result<worker<In, Out>> start_worker(Loop&& parent, Body&& body, worker_options options = {},
                                     origin from = {}) {
  if (options.high_water_mark == 0)
    return error{std::errc::invalid_argument}.because("high_water_mark is zero").during("start a worker");
  using thread = detail::worker_thread_of<Policy, port<In, Out>, std::decay_t<Body>>;
  const result<detail::parent_end*> opened = detail::channel_end::open<detail::parent_end>(
      parent, options.high_water_mark, from,
      std::make_unique<thread>(std::forward<Body>(body), options.high_water_mark, from));
  const result<> started = opened ? (*opened)->start() : opened.error();
  if (!started) return started.error().during("start a worker");
  return worker<In, Out>{(*opened)->name()};
}

}  // namespace rondo::inline RONDO_ABI
