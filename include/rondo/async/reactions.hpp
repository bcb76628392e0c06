#pragma once

#include <concepts>
#include <optional>
#include <type_traits>
#include <utility>

#include <rondo/async/following_state.hpp>

namespace rondo::inline RONDO_ABI {

template <class T = void>
class promise;

namespace detail {

/// The way between a promise and its state.
struct promise_access {
  template <class T>
  static promise_state* state_of(const promise<T>& named) noexcept {
    return named.link_.state;
  }

  /// Empties `named`, and gives the caller a reference in its place.
  template <class T>
  RONDO_INLINE static promise_state* take_state(promise<T>& named) noexcept {
    if (!named.valid()) return nullptr;
    promise_state& state = named.link_.leave();
    state.retain();
    return &state;
  }

  template <class T>
  RONDO_INLINE static promise<T> name(promise_state& state) noexcept {
    return promise<T>{state};
  }

  /// `made` is null if there was no room for it.
  template <class T>
  RONDO_INLINE static promise<T> name(loop_core& core, promise_state* made) {
    if (made != nullptr) [[likely]]
      return promise<T>{*made};
    if (core.memory != nullptr) return promise<T>{promise_state::exhausted(core)};
    core.fail(errc::not_supported);
    return {};
  }
};

/// The `T` of a handler that returns a `T`, a `result<T>` or a `promise<T>`.
template <class R>
struct outcome_of {
  using type = R;
};
template <class T>
struct outcome_of<result<T>> {
  using type = T;
};
template <class T>
struct outcome_of<promise<T>> {
  using type = T;
};

template <class R>
concept any_promise = std::same_as<R, promise<typename R::promised_type>>;

/// A callback for a `T`, which it may ignore by taking no argument.
template <class F, class T>
concept handler_of = callback<F> || (!std::is_void_v<T> && callback<F, storable<T>>);

template <class T, class F>
RONDO_INLINE auto call_with_value(F& handler, promise_state& source) {
  if constexpr (!std::is_void_v<T> && std::invocable<F&, storable<T>>)
    return value_state<T>::lend(source, handler);
  else
    return handler();
}

template <class F>
auto call_with_error(F& handler, promise_state& source) {
  if constexpr (std::invocable<F&, const error&>)
    return handler(source.failure());
  else
    return handler();
}

template <class T, class F>
using value_outcome = typename outcome_of<decltype(call_with_value<T>(std::declval<std::decay_t<F>&>(),
                                                                      std::declval<promise_state&>()))>::type;

template <class F>
using error_outcome = typename outcome_of<decltype(call_with_error(std::declval<std::decay_t<F>&>(),
                                                                   std::declval<promise_state&>()))>::type;

/// In the place of a handler: the outcome goes through.
struct pass {};

/// The promise of a `U` that `then` or `catch_error` makes from a promise of a `T`.
template <class T, class U, class OnValue, class OnError>
class reaction_state : public following_state<U> {
 public:
  template <class F, class G>
  RONDO_INLINE reaction_state(loop_core& core, promise_state& earlier, F&& on_value, G&& on_error)
      : following_state<U>(core),
        handlers_(std::in_place, std::forward<F>(on_value), std::forward<G>(on_error)) {
    this->act = &react;
    earlier.await(*this);
  }

 protected:
  ~reaction_state() = default;

 private:
  struct handlers {
    template <class F, class G>
    handlers(F&& first, G&& second) : on_value(std::forward<F>(first)), on_error(std::forward<G>(second)) {}
    [[no_unique_address]] OnValue on_value;
    [[no_unique_address]] OnError on_error;
  };

  static void react(operation& base, action what) {
    reaction_state* const self = following_state<U>::template wake<reaction_state>(base, what);
    if (self == nullptr) return;
    promise_state& earlier = *self->source;
    if (earlier.has_value()) [[likely]] {
      if constexpr (!std::same_as<OnValue, pass>)
        self->resolve([&] { return call_with_value<T>(self->handlers_->on_value, earlier); });
      else if constexpr (std::is_void_v<U>)
        self->resolve([] {});
      else
        self->resolve([&] { return value_state<T>::take(earlier); });
    } else {
      if constexpr (std::same_as<OnError, pass>)
        self->resolve([&] { return result<U>{earlier.failure()}; });
      else
        self->resolve([&] { return call_with_error(self->handlers_->on_error, earlier); });
    }
  }

  template <std::invocable Handle>
  RONDO_INLINE void resolve(Handle handle) noexcept {
    if constexpr (any_promise<std::invoke_result_t<Handle&>>) {
      this->set_running(true);
      auto leader = capture(handle);
      let_go();
      this->set_running(false);
      if (leader) {
        this->retain();
        this->follow(promise_access::state_of(*std::exchange(leader, errc::cancelled)));
        this->catch_up_with_cancellation();
      } else {
        this->reject(leader.error());
      }
    } else {
      this->settle_with(handle);
      let_go();
    }
    this->release();
  }

  RONDO_INLINE void let_go() noexcept {
    handlers_.reset();
    this->release_source();
  }

  void stop_producer() noexcept override {
    handlers_.reset();
    this->withdraw();
  }

  std::optional<handlers> handlers_;
};

/// The promise that `finally` makes. As in ECMAScript it waits for what the handler returns, even if that is
/// nothing, and settles one turn after that.
template <class T, class F>
class finally_state : public following_state<T> {
 public:
  template <class G>
  finally_state(loop_core& core, promise_state& earlier, G&& handler)
      : following_state<T>(core), handler_(std::forward<G>(handler)) {
    this->act = &call_handler;
    earlier.await(*this);
  }

 protected:
  ~finally_state() = default;

 private:
  static finally_state* wake(operation& base, action what) noexcept {
    return following_state<T>::template wake<finally_state>(base, what);
  }

  static void call_handler(operation& base, action what) {
    finally_state* const self = wake(base, what);
    if (self == nullptr) return;
    self->set_running(true);
    self->outcome_ = std::exchange(self->source, nullptr);
    self->act = &hear_handler;
    const result<> waiting = self->wait_for(capture(*self->handler_));
    self->handler_.reset();
    self->set_running(false);
    if (waiting) return self->catch_up_with_cancellation();
    self->reject(waiting.error());
    self->stop_producer();
    self->release();
  }

  template <class Returned>
  result<> wait_for(const result<Returned>& returned) noexcept {
    if (!returned) return returned.error();
    if constexpr (any_promise<Returned>) {
      promise_state* const cleanup = promise_access::state_of(*returned);
      if (cleanup == nullptr) return errc::empty_promise;
      cleanup->await(*this);
    } else {
      this->take_a_turn();
    }
    return {};
  }

  static void hear_handler(operation& base, action what) {
    finally_state* const self = wake(base, what);
    if (self == nullptr) return;
    if (self->source == nullptr || self->source->fulfilled()) std::swap(self->source, self->outcome_);
    self->act = &finally_state::hear_outcome;
    self->take_a_turn();
    self->drop_outcome();
  }

  void drop_outcome() noexcept {
    if (outcome_ != nullptr) std::exchange(outcome_, nullptr)->release();
  }

  void stop_producer() noexcept override {
    handler_.reset();
    this->withdraw();
    drop_outcome();
  }

  std::optional<F> handler_;
  promise_state* outcome_ = nullptr;  // retained while the handler's promise is awaited
};

}  // namespace detail
}  // namespace rondo::inline RONDO_ABI
