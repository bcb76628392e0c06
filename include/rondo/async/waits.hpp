#pragma once

#include <concepts>
#include <system_error>
#include <utility>

#include <rondo/async/styles.hpp>
#include <rondo/events/listener.hpp>

namespace rondo::inline RONDO_ABI {
namespace detail {

/// Cancels up to two callbacks that would be called again, when the wait that holds it is over.
template <class Handle>
class subscription {
 public:
  subscription() = default;
  explicit subscription(Handle first) noexcept : first_(first), second_(first) {}
  subscription(subscription&& other) noexcept
      : first_(std::exchange(other.first_, {})), second_(std::exchange(other.second_, {})) {}
  subscription& operator=(subscription other) noexcept {
    std::swap(first_, other.first_);
    std::swap(second_, other.second_);
    return *this;
  }
  ~subscription() { cancel(); }

  void add(Handle second) noexcept { second_ = second; }

  explicit operator bool() const noexcept { return first_ && second_; }
  void cancel() const noexcept { first_.cancel(), second_.cancel(); }

 private:
  Handle first_;
  Handle second_;
};

template <class T>
class timeout_state : public following_state<T> {
 public:
  timeout_state(loop_core& core, promise_state& awaited) noexcept : following_state<T>(core) {
    this->act = [](operation& base, action what) {
      auto& self = static_cast<timeout_state&>(static_cast<waiter&>(base));
      if (what == action::destroy && self.alarm_.active()) return self.withdraw();  // the timer will end this
      self.alarm_.cancel();
      timeout_state::hear_outcome(base, what);
    };
    awaited.await(*this);
  }

  void time_with(std::invocable auto arm) {
    const result<timer> armed = capture([&]() -> timer { return arm(); });
    if (armed && *armed)
      alarm_ = *armed;
    else
      fail(armed ? errc::no_room : armed.error());
  }

  void fail(error why) noexcept {
    this->reject(std::move(why));
    cancellation::lose_interest(*this);
    this->release();
  }

 protected:
  ~timeout_state() = default;

 private:
  bool interrupt() noexcept final {
    alarm_.cancel();
    return true;
  }
  void stop_producer() noexcept final {
    alarm_.cancel();
    this->withdraw();
  }

  timer alarm_;
};

/// A promise that a timer fulfils. It is cancelled if that is, as by a scope.
class sleep_state : public value_state<void> {
 public:
  /// The timer's callback. Destroying it uncalled cancels the promise, unless the promise itself is at work:
  /// arming the timer, or cancelling it.
  class alarm {
   public:
    explicit alarm(sleep_state& of) noexcept : sleeper_(&of) {}
    alarm(alarm&& other) noexcept : sleeper_(std::exchange(other.sleeper_, nullptr)) {}
    alarm& operator=(alarm&&) = delete;
    ~alarm() {
      if (sleeper_ != nullptr && !sleeper_->running()) sleeper_->fail(errc::cancelled);
    }

    void operator()() noexcept {
      if (sleeper_ == nullptr) return;  // a phase may repeat its tasks
      sleeper_->fulfil();
      std::exchange(sleeper_, nullptr)->release();
    }

   private:
    sleep_state* sleeper_;
  };

  RONDO_INLINE static promise<void> start(loop_core& core, std::invocable<alarm> auto arm) {
    auto* const made = make_state<sleep_state>(core);
    promise<void> named = promise_access::name<void>(core, made);
    if (made != nullptr) made->time_with(arm);
    return named;
  }

  explicit sleep_state(loop_core& core) noexcept : value_state(core) {}

 protected:
  ~sleep_state() = default;

 private:
  /// Opens a handle's `find`: the task's address is half the size of the handle.
  struct slot_of : task_name {
    using task_name::find;
  };

  RONDO_INLINE void time_with(auto arm) noexcept {
    set_running(true);
    const result<timer> armed = capture([&]() -> timer { return arm(alarm{*this}); });
    set_running(false);
    if (!armed || !armed->active()) return fail(armed ? errc::no_room : armed.error());
    set_producer_word(slot_of{*armed}.find());
  }

  void fail(error why) noexcept {
    reject(std::move(why));
    release();
  }

  // Its timer is there for as long as this is pending.
  void stop_producer() noexcept final { static_cast<task*>(producer_word())->cancel(); }
};

}  // namespace detail

/// Fulfilled once `delay` has passed on the clock of `Phase`.
template <class Phase = phase::timers, loop_like Loop>
promise<void> sleep(Loop&& loop, any_duration auto delay, origin from) {
  return detail::sleep_state::start(loop.core(), [&](detail::sleep_state::alarm wake) -> timer {
    return loop.template set_timeout<Phase>(delay, std::move(wake), from);
  });
}

// g++ keeps a default `origin` in the frame of a coroutine that awaits the call, but not its two parts.
template <class Phase = phase::timers, loop_like Loop, std::same_as<const char*> File = const char*>
promise<void> sleep(Loop&& loop, any_duration auto delay, File file = __builtin_FILE(),
                    int line = __builtin_LINE()) {
  return sleep<Phase>(loop, delay, origin{file, line});
}

template <class Phase = phase::timers, loop_like Loop>
promise<void> sleep_until(Loop&& loop, any_time_point auto time, origin from = {}) {
  return detail::sleep_state::start(loop.core(), [&](detail::sleep_state::alarm wake) -> timer {
    return loop.template set_deadline<Phase>(time, std::move(wake), from);
  });
}

// NOLINTBEGIN(clang-analyzer-core.StackAddressEscape): a completion unlinks itself when it is destroyed

/// Fulfilled in the next run of `Phase`, which must be one that `schedule` can reach.
template <class Phase, loop_like Loop>
promise<void> next_phase(Loop&& loop, origin from = {}) {
  return from_callback(loop, [&](completion<> wake) {
    return detail::subscription<handle>{loop.template schedule<Phase>(std::move(wake), from)};
  });
}

// NOLINTEND(clang-analyzer-core.StackAddressEscape)

template <loop_like Loop>
promise<void> next_immediate(Loop&& loop, origin from = {}) {
  return next_phase<phase::check>(loop, from);
}

/// Fulfilled with a copy of the next `E`. As in Node, a `rondo::error` that is emitted first rejects it.
/// It is cancelled if the emitter is destroyed.
template <class E, loop_like Loop, class Emitter>
promise<E> once(Loop&& loop, Emitter& emitter) {
  return from_callback<E>(loop, [&](const completion<E>& done) {
    const auto on_event = [done](const E& event) {
      done(detail::capture([&] { return result<E>{std::in_place, event}; }));
    };
    detail::subscription<listener> listening{emitter.template on<E>(on_event)};
    if constexpr (requires { requires Emitter::template emits<error> && !std::same_as<E, error>; })
      listening.add(emitter.template on<error>([done](const error& why) { done(why); }));
    return listening;
  });
}

/// Settles as `awaited` does, or is rejected with `std::errc::timed_out` once `limit` has passed.
/// `awaited` is then cancelled, unless something else holds it or waits for it.
template <class Phase = phase::timers, loop_like Loop, class T>
promise<T> with_timeout(Loop&& loop, promise<T> awaited, any_duration auto limit, origin from = {}) {
  if (!awaited.valid()) return rejected<T>(loop, errc::empty_promise);
  auto* const made =
      detail::make_state<detail::timeout_state<T>>(loop.core(), *detail::promise_access::state_of(awaited));
  promise<T> named = detail::promise_access::name<T>(loop.core(), made);
  awaited.reset();
  if (made != nullptr)
    made->time_with([&] {
      return loop.template set_timeout<Phase>(limit, [made] { made->fail(std::errc::timed_out); }, from);
    });
  if constexpr (requires { loop.adopt(named); })
    return loop.adopt(std::move(named));  // as its timer goes with the scope
  else
    return named;
}

}  // namespace rondo::inline RONDO_ABI
